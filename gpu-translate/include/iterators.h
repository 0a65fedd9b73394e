// Rust's iterators. Each has a type `Item` and `bool next(At, Item&)`. Where Rust's is double-ended
// or knows its length, it also has `next_back` and `length`; rustc has checked each use of those.

namespace rs {

template <class T> struct Items {
    using Item = T*;
    T* items;
    Range<u64> left;

    RS_FN u64 length() const { return left.length(); }
    RS_FN bool next(At, Item& item) { return left.start < left.end && (item = items + left.start++, true); }
    RS_FN bool next_back(At, Item& item) { return left.start < left.end && (item = items + --left.end, true); }
};

template <class T, u64 N> struct OwnedItems {
    using Item = T;
    Array<T, N> all;
    Range<u64> left;

    RS_FN u64 length() const { return left.length(); }
    RS_FN bool next(At, T& item) { return left.start < left.end && (item = all.items[left.start++], true); }
    RS_FN bool next_back(At, T& item) { return left.start < left.end && (item = all.items[--left.end], true); }
};

template <class I> struct Borrowed {
    using Item = typename I::Item;
    I* inner;

    RS_FN u64 length() const { return inner->length(); }
    RS_FN bool next(At at, Item& item) { return inner->next(at, item); }
    RS_FN bool next_back(At at, Item& item) { return inner->next_back(at, item); }
};

template <class I> RS_FN I into_iter(At, I iterator) { return iterator; }
template <class I> RS_FN Borrowed<I> into_iter(At, I* iterator) { return {iterator}; }
template <class I> RS_FN auto into_iter(At at, I** iterator) { return into_iter(at, *iterator); }
template <class T> RS_FN Items<T> into_iter(At, Slice<T> all) { return {all.items, {0, all.length}}; }
template <class T, u64 N> RS_FN Items<T> into_iter(At, Array<T, N>* all) { return {all->items, {0, N}}; }
template <class T, u64 N> RS_FN OwnedItems<T, N> into_iter(At, Array<T, N> all) { return {all, {0, N}}; }

// Takes the item for a round of a `for` loop, which drops its iterator once that has none. A range can
// therefore always step, and its counter is then one that the compiler can reason about.
template <class I, class T> RS_FN bool next_round(At at, I& iterator, T& item) { return iterator.next(at, item); }
template <class T> RS_FN bool next_round(At, Range<T>& range, T& item) {
    item = range.start;
    range.start = T(Word<T>(item) + 1);
    return item < range.end;
}

template <class I> using IteratorOf = decltype(into_iter(At{}, some<I>()));
template <class I> using ItemOf = typename IteratorOf<I>::Item;
template <class F, class A> using OutputOf = decltype(invoke(some<F>(), some<A>()));

template <class I> struct Rev {
    using Item = typename I::Item;
    I inner;

    RS_FN u64 length() const { return inner.length(); }
    RS_FN bool next(At at, Item& item) { return inner.next_back(at, item); }
    RS_FN bool next_back(At at, Item& item) { return inner.next(at, item); }
};

// Drop `count` items from the front or the back. As in Rust, a range does so in one step.
template <class I> RS_FN void pass_over(At at, I& iterator, u64 count) {
    for (typename I::Item item; count && iterator.next(at, item);) --count;
}
template <class I> RS_FN void pass_back(At at, I& iterator, u64 count) {
    for (typename I::Item item; count && iterator.next_back(at, item);) --count;
}

template <class T> RS_FN void pass_over(At, Range<T>& range, u64 count) {
    range.start = T(u64(range.start) + (count < range.length() ? count : range.length()));
}
template <class T> RS_FN void pass_back(At, Range<T>& range, u64 count) {
    range.end = T(u64(range.end) - (count < range.length() ? count : range.length()));
}

// How far an end moves to drop `count` items. It stops at the other end.
template <class T> RS_FN u64 stride(RangeInclusive<T>& range, u64 count) {
    if (range.is_empty()) return 0;
    const u64 room = u64(range.end) - u64(range.start);
    range.exhausted = count > room;
    return range.exhausted ? room : count;
}
template <class T> RS_FN void pass_over(At, RangeInclusive<T>& range, u64 count) {
    range.start = T(u64(range.start) + stride(range, count));
}
template <class T> RS_FN void pass_back(At, RangeInclusive<T>& range, u64 count) {
    range.end = T(u64(range.end) - stride(range, count));
}

template <class T> RS_FN void pass_over(At at, RangeFrom<T>& range, u64 count) {
    const bool fits = count <= u64(most<T>) - u64(range.start);
    require(at, fits || !at.checks_overflow, "panicked: attempt to add with overflow");
    range.start = T(u64(range.start) + count);
}

template <class T> RS_FN void pass_over(At at, Items<T>& all, u64 count) { pass_over(at, all.left, count); }
template <class T> RS_FN void pass_back(At at, Items<T>& all, u64 count) { pass_back(at, all.left, count); }
template <class I> RS_FN void pass_over(At at, Rev<I>& it, u64 count) { pass_back(at, it.inner, count); }
template <class I> RS_FN void pass_back(At at, Rev<I>& it, u64 count) { pass_over(at, it.inner, count); }
template <class I> RS_FN void pass_over(At at, Borrowed<I>& it, u64 count) { pass_over(at, *it.inner, count); }

// Drops items from the back until at most `kept` are left.
template <class I> RS_FN void truncate(At at, I& iterator, u64 kept) {
    if (iterator.length() > kept) pass_back(at, iterator, iterator.length() - kept);
}

template <class I, class F> struct Map {
    using Item = OutputOf<F, typename I::Item>;
    I inner;
    F change;

    RS_FN u64 length() const { return inner.length(); }
    RS_FN bool next(At at, Item& item) {
        typename I::Item from;
        return inner.next(at, from) && (item = invoke(change, from), true);
    }
    RS_FN bool next_back(At at, Item& item) {
        typename I::Item from;
        return inner.next_back(at, from) && (item = invoke(change, from), true);
    }
};

template <class I, class F> struct Filter {
    using Item = typename I::Item;
    I inner;
    F test;

    RS_FN bool next(At at, Item& item) {
        while (inner.next(at, item)) if (invoke(test, &item)) return true;
        return false;
    }
    RS_FN bool next_back(At at, Item& item) {
        while (inner.next_back(at, item)) if (invoke(test, &item)) return true;
        return false;
    }
};

template <class I> struct Enumerate {
    using Item = Pair<u64, typename I::Item>;
    I inner;
    u64 count;

    RS_FN u64 length() const { return inner.length(); }
    RS_FN bool next(At at, Item& item) { return inner.next(at, item.f_1) && (item.f_0 = count++, true); }
    RS_FN bool next_back(At at, Item& item) {
        return inner.next_back(at, item.f_1) && (item.f_0 = count + inner.length(), true);
    }
};

template <class A, class B> struct Zip {
    using Item = Pair<typename A::Item, typename B::Item>;
    A first;
    B second;

    RS_FN u64 length() const { return first.length() < second.length() ? first.length() : second.length(); }
    RS_FN bool next(At at, Item& item) { return first.next(at, item.f_0) && second.next(at, item.f_1); }
    RS_FN bool next_back(At at, Item& item) {
        truncate(at, first, length());
        truncate(at, second, length());
        return first.next_back(at, item.f_0) && second.next_back(at, item.f_1);
    }
};

template <class A, class B> struct Chain {
    using Item = typename A::Item;
    A first;
    B second;
    // A `Zip` that has ended would take another item from its left each time that it was asked.
    bool is_past_first;

    RS_FN bool next(At at, Item& item) {
        is_past_first = is_past_first || !first.next(at, item);
        return !is_past_first || second.next(at, item);
    }
    RS_FN bool next_back(At at, Item& item) { return second.next_back(at, item) || first.next_back(at, item); }
};

// It passes over `ahead` items before its next, and over `gap` between later ones.
template <class I> struct Step {
    using Item = typename I::Item;
    I inner;
    u64 ahead, gap;

    RS_FN u64 length() const { return inner.length() > ahead ? (inner.length() - ahead - 1) / (gap + 1) + 1 : 0; }
    RS_FN bool next(At at, Item& item) {
        pass_over(at, inner, ahead);
        ahead = gap;
        return inner.next(at, item);
    }
    RS_FN bool next_back(At at, Item& item) {
        if (length() == 0) return false;
        truncate(at, inner, ahead + (length() - 1) * (gap + 1) + 1);
        return inner.next_back(at, item);
    }
};

// `step_by` of a range. Its numbers change by a constant in each round, and may wrap in the last, so
// that a compiler can step a loop's addresses instead of working them out.
template <class T> struct Stride {
    using Item = T;
    T start;
    u64 span, step;
    bool has_more;

    RS_FN u64 length() const { return has_more ? (span - 1) / step + 1 : 0; }
    RS_FN bool next(At, T& item) {
        if (!has_more) return false;
        item = start;
        has_more = span > step;
        start = wrapped_add(start, T(step));
        span -= step;
        return true;
    }
    RS_FN bool next_back(At, T& item) {
        if (!has_more) return false;
        span = (length() - 1) * step;
        has_more = span > 0;
        item = wrapped_add(start, T(span));
        return true;
    }
};

template <class I> RS_FN Step<I> stepped(I iterator, u64 step) { return {iterator, 0, step - 1}; }
template <class T> RS_FN Stride<T> stepped(Range<T> range, u64 step) {
    return {range.start, u64(range.end) - u64(range.start), step, range.start < range.end};
}

template <class I> struct Take {
    using Item = typename I::Item;
    I inner;
    u64 left;

    RS_FN u64 length() const { return inner.length() < left ? inner.length() : left; }
    RS_FN bool next(At at, Item& item) { return left && (--left, inner.next(at, item)); }
    RS_FN bool next_back(At at, Item& item) {
        return left && (truncate(at, inner, left--), inner.next_back(at, item));
    }
};

template <class I, class F> struct TakeWhile {
    using Item = typename I::Item;
    I inner;
    F test;
    bool has_ended;

    RS_FN bool next(At at, Item& item) {
        return !has_ended && inner.next(at, item) && !(has_ended = !invoke(test, &item));
    }
};

// The closures of the adaptors that are made of others.
struct Load { template <class T> RS_FN T operator()(T* item) { return *item; } };
struct IsSome { template <class T> RS_FN bool operator()(Option<T>* item) { return item->tag; } };
struct Unwrap { template <class T> RS_FN T operator()(Option<T> item) { return item.some; } };

// The part of a slice that starts at a multiple of `step`, and has at most `size` items.
template <class T> struct Part {
    Slice<T> all;
    u64 step, size;

    RS_FN Slice<T> operator()(u64 number) {
        const u64 left = all.length - number * step;
        return {all.items + number * step, left < size ? left : size};
    }
};

namespace iterators {

#define RS_OF_SLICE(name, count, step)                                                      \
    template <class T> RS_FN Map<Range<u64>, Part<T>> name##_(At at, Slice<T> all, u64 size) { \
        require(at, size != 0, "panicked: the size of a window or a chunk must not be zero");  \
        return {{0, count}, {all, step, size}};                                             \
    }
RS_OF_SLICE(windows, all.length < size ? 0 : all.length - size + 1, 1)
RS_OF_SLICE(chunks, all.length / size + (all.length % size != 0), size)
RS_OF_SLICE(chunks_mut, all.length / size + (all.length % size != 0), size)
RS_OF_SLICE(chunks_exact, all.length / size, size)
RS_OF_SLICE(chunks_exact_mut, all.length / size, size)

template <class I> RS_FN auto iter_(At at, I all) { return into_iter(at, all); }
template <class I> RS_FN auto iter_mut_(At at, I all) { return into_iter(at, all); }
template <class I> RS_FN auto into_iter_(At at, I all) { return into_iter(at, all); }
template <class I> RS_FN I* by_ref_(At, I* it) { return it; }
template <class I> RS_FN I clone_(At, I* it) { return *it; }

template <class I> RS_FN Rev<IteratorOf<I>> rev_(At at, I it) { return {into_iter(at, it)}; }
template <class I> RS_FN Enumerate<IteratorOf<I>> enumerate_(At at, I it) { return {into_iter(at, it), 0}; }
template <class I> RS_FN Take<IteratorOf<I>> take_(At at, I it, u64 count) { return {into_iter(at, it), count}; }
template <class I> RS_FN Step<IteratorOf<I>> skip_(At at, I it, u64 count) { return {into_iter(at, it), count, 0}; }
template <class I> RS_FN auto step_by_(At at, I it, u64 step) {
    require(at, step != 0, "panicked: `step_by` needs a step that is not zero");
    return stepped(into_iter(at, it), step);
}

#define RS_WITH_CLOSURE(name, Adaptor) \
    template <class I, class F> RS_FN Adaptor<IteratorOf<I>, F> name##_(At at, I it, F closure) { return {into_iter(at, it), closure}; }
RS_WITH_CLOSURE(map, Map)
RS_WITH_CLOSURE(filter, Filter)
RS_WITH_CLOSURE(take_while, TakeWhile)

#define RS_WITH_OTHER(name, Adaptor)                                                                \
    template <class A, class B> RS_FN Adaptor<IteratorOf<A>, IteratorOf<B>> name##_(At at, A a, B b) { \
        return {into_iter(at, a), into_iter(at, b)};                                                \
    }
RS_WITH_OTHER(zip, Zip)
RS_WITH_OTHER(chain, Chain)

template <class I> RS_FN auto copied_(At at, I it) { return map_(at, it, Load{}); }
template <class I> RS_FN auto cloned_(At at, I it) { return map_(at, it, Load{}); }
template <class I, class F> RS_FN auto filter_map_(At at, I it, F change) {
    return map_(at, filter_(at, map_(at, it, change), IsSome{}), Unwrap{});
}

template <class I> RS_FN u64 len_(At at, I* it) { return into_iter(at, it).length(); }

template <class R, class I> RS_FN R next_(Call<R> at, I* it) {
    R found{};
    found.tag = into_iter(at, it).next(at, found.some);
    return found;
}

template <class R, class I> RS_FN R next_back_(Call<R> at, I* it) {
    auto reversed = rev_(at, it);
    return next_(at, &reversed);
}

template <class R, class I> RS_FN R nth_(Call<R> at, I* it, u64 count) {
    auto later = skip_(at, it, count);
    return next_(at, &later);
}

// Runs the statement that follows for each `item` of `it`.
#define RS_EACH(it)                   \
    auto each = into_iter(at, it);    \
    for (ItemOf<I> item; each.next(at, item);)

template <class I, class F> RS_FN void for_each_(At at, I it, F visit) { RS_EACH(it) invoke(visit, item); }

template <class I, class T, class F> RS_FN T fold_(At at, I it, T total, F combine) {
    RS_EACH(it) total = invoke(combine, total, item);
    return total;
}

template <class R, class I, class F> RS_FN R reduce_(Call<R> at, I it, F combine) {
    R total = next_(at, &it);
    if (total.tag) total.some = fold_(at, it, total.some, combine);
    return total;
}

template <class T> RS_FN T number(T x) { return x; }
template <class T> RS_FN auto number(T* x) { return number(*x); }

// Rust starts a sum of floats at -0.0, which keeps the sign of a sum of negative zeros.
// The float that a complex number, a vector or a matrix is made of, for `decltype`.
template <class T> __device__ decltype(T::f_re) part_of(T);
template <class T> __device__ decltype(T::f_x) part_of(T);
template <class T> __device__ decltype(some<T>().f_x_axis.f_x) part_of(T);

template <class T, class I> RS_FN T sum_(Call<T> at, I it) {
    if constexpr (__is_class(T)) {
        constexpr u64 count = sizeof(T) / sizeof(part_of(T{}));
        using Parts = Array<decltype(part_of(T{})), count>;
        Parts total = {};
        RS_EACH(it) {
            const Parts term = __builtin_bit_cast(Parts, number(item));
            for (u64 part = 0; part < count; ++part) total.items[part] += term.items[part];
        }
        return __builtin_bit_cast(T, total);
    } else {
        T total = is_float<T> ? T(-0.0) : T(0);
        RS_EACH(it) total = add(at, total, number(item));
        return total;
    }
}

template <class T, class I> RS_FN T product_(Call<T> at, I it) {
    T total = 1;
    RS_EACH(it) total = mul(at, total, number(item));
    return total;
}

template <class I> RS_FN u64 count_(At at, I it) {
    u64 count = 0;
    RS_EACH(it) ++count;
    return count;
}

template <class R, class I> RS_FN R last_(Call<R> at, I it) {
    R last{};
    RS_EACH(it) last = {1, item};
    return last;
}

template <class R, class I, class F> RS_FN R find_(Call<R> at, I it, F test) {
    RS_EACH(it) if (invoke(test, &item)) return {1, item};
    return {};
}

template <class I, class F> RS_FN Option<u64> position_(At at, I it, F test) {
    u64 index = 0;
    RS_EACH(it) if (++index, invoke(test, item)) return {1, index - 1};
    return {};
}

template <class I, class F> RS_FN bool any_(At at, I it, F test) { return position_(at, it, test).tag; }

template <class I, class F> RS_FN bool all_(At at, I it, F test) {
    RS_EACH(it) if (!invoke(test, item)) return false;
    return true;
}

// Of equal items, Rust's `max` gives the last and its `min` the first.
template <bool is_max, class R, class I, class F> RS_FN R extreme(Call<R> at, I it, F compare) {
    R best{};
    RS_EACH(it) if (!best.tag || (invoke(compare, &best.some, &item).tag > 0) != is_max) best = {1, item};
    return best;
}

struct Compare {
    template <class T> RS_FN Ordering operator()(T* a, T* b) { return {order(number(a), number(b))}; }
};

template <class R, class I, class F> RS_FN R max_by_(Call<R> at, I it, F compare) { return extreme<true>(at, it, compare); }
template <class R, class I, class F> RS_FN R min_by_(Call<R> at, I it, F compare) { return extreme<false>(at, it, compare); }
template <class R, class I> RS_FN R max_(Call<R> at, I it) { return max_by_(at, it, Compare{}); }
template <class R, class I> RS_FN R min_(Call<R> at, I it) { return min_by_(at, it, Compare{}); }

}  // namespace iterators
}  // namespace rs
