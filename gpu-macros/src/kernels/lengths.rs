//! `launch!`: a call in which the lengths are taken before anything is borrowed.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote};
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, ExprMethodCall, UnOp, parse_quote};

pub(crate) fn lengths_first(mut call: ExprMethodCall) -> TokenStream {
    let mut lengths = Lengths::default();
    call.args.iter_mut().for_each(|argument| lengths.visit_expr_mut(argument));
    let Lengths { names, calls } = lengths;
    // A `match` keeps the call's temporaries alive for as long as a plain call would.
    quote!(match (#(#calls,)*) { (#(#names,)*) => #call })
}

/// Each `place.len()` that has been replaced, and the variable that stands for it.
#[derive(Default)]
struct Lengths {
    names: Vec<Ident>,
    calls: Vec<Expr>,
}

impl VisitMut for Lengths {
    fn visit_expr_mut(&mut self, expression: &mut Expr) {
        match expression {
            Expr::MethodCall(call)
                if call.method == "len" && call.args.is_empty() && is_place(&call.receiver) =>
            {
                let name = format_ident!("length_{}", self.names.len(), span = Span::mixed_site());
                self.calls.push(std::mem::replace(expression, parse_quote!(#name)));
                self.names.push(name);
            }
            // Names may mean something else in these, as they may in a block.
            Expr::Closure(_) | Expr::Match(_) | Expr::If(_) | Expr::While(_) => {}
            _ => visit_mut::visit_expr_mut(self, expression),
        }
    }

    fn visit_block_mut(&mut self, _: &mut syn::Block) {}
}

fn is_place(expression: &Expr) -> bool {
    match expression {
        Expr::Path(_) | Expr::Lit(_) => true,
        Expr::Field(field) => is_place(&field.base),
        Expr::Index(index) => is_place(&index.expr) && is_place(&index.index),
        Expr::Paren(inner) => is_place(&inner.expr),
        Expr::Group(inner) => is_place(&inner.expr),
        Expr::Unary(unary) => matches!(unary.op, UnOp::Deref(_)) && is_place(&unary.expr),
        _ => false,
    }
}
