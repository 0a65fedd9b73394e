// <limits>. The template is declared in `std` itself, where a source may specialise it.
#ifndef ANYGPU_NUMERIC_LIMITS_H
#define ANYGPU_NUMERIC_LIMITS_H
#include <anygpu/std/limits.h>
#include <float.h>

namespace std {

template <class T> struct numeric_limits : gpu::detail::Limits<T> {};
template <class T> struct numeric_limits<const T> : numeric_limits<T> {};

}  // namespace std

#endif
