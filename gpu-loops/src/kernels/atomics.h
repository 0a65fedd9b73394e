// Relaxed atomics on Rust's integers and floats of four and eight bytes.

namespace atomics {

template <class T> using Bits = rs::Word<T>;

#ifdef ANYGPU_HOST
// The CPU puts off additions, which a thread's other atomics must come after.
RS_FN void catch_up() { anygpu_host::end_private_sums(); }

// A `volatile` would slow every access of the CPU's kernel.
template <class T> RS_FN T load(T* place) {
    catch_up();
    return __builtin_bit_cast(T, __atomic_load_n(reinterpret_cast<Bits<T>*>(place), __ATOMIC_RELAXED));
}

template <class Word> RS_FN void store_word(Word* place, Word word) { __atomic_store_n(place, word, __ATOMIC_RELAXED); }
#else
RS_FN void catch_up() {}
template <class T> RS_FN T load(T* place) { return *static_cast<volatile T*>(place); }
template <class Word> RS_FN void store_word(Word* place, Word word) { *static_cast<volatile Word*>(place) = word; }
#endif

template <class T> RS_FN T swap(T* place, T value) {
    catch_up();
    return __builtin_bit_cast(T, atomicExch(reinterpret_cast<Bits<T>*>(place), __builtin_bit_cast(Bits<T>, value)));
}

// Floats are compared by their bits.
template <class T> RS_FN rs::Result<T, T> compare_exchange(T* place, T current, T value) {
    catch_up();
    const Bits<T> expected = __builtin_bit_cast(Bits<T>, current);
    const Bits<T> found = atomicCAS(reinterpret_cast<Bits<T>*>(place), expected, __builtin_bit_cast(Bits<T>, value));
    return {found != expected, __builtin_bit_cast(T, found), __builtin_bit_cast(T, found)};
}

template <class T> RS_FN T fetch_add(T* place, T value) {
    catch_up();
    if constexpr (rs::is_float<T>) {
        return atomicAdd(place, value);
    } else {
        return T(atomicAdd(reinterpret_cast<Bits<T>*>(place), Bits<T>(value)));
    }
}

template <class T> RS_FN void add_to_item(T* items, rs::u64 length, rs::u64 index, T value) {
#ifdef ANYGPU_HOST
    using Sum = rs::Choose<rs::is_float<T>, T, Bits<T>>;
    anygpu_host::add_later(reinterpret_cast<Sum*>(items), length, index, Sum(value));
#else
    fetch_add(items + index, value);
#endif
}

template <class T> RS_FN T fetch_sub(T* place, T value) {
    if constexpr (rs::is_float<T>) {
        return fetch_add(place, -value);
    } else {
        return fetch_add(place, rs::wrapped_sub(T(0), value));
    }
}

// A NaN replaces any number and is never replaced, as in the reducers `Max` and `Min`.
template <bool is_max, class T> RS_FN T fetch_extreme(T* place, T value) {
    if constexpr (rs::is_float<T>) {
        T old = load(place);
        while (old == old && !(is_max ? value <= old : value >= old)) {
            const rs::Result<T, T> outcome = compare_exchange(place, old, value);
            if (outcome.tag == 0) break;
            old = outcome.err;
        }
        return old;
    } else {
        catch_up();
        return is_max ? atomicMax(place, value) : atomicMin(place, value);
    }
}

template <class T> RS_FN T fetch_max(T* place, T value) { return fetch_extreme<true>(place, value); }
template <class T> RS_FN T fetch_min(T* place, T value) { return fetch_extreme<false>(place, value); }

// Stores any plain data, in the widest words that its alignment allows.
template <class T> RS_FN void store(T* place, T value) {
    using Small = rs::Choose<alignof(T) == 1, rs::u8, rs::u16>;
    using Word = rs::Choose<(alignof(T) < 4), Small, rs::Choose<alignof(T) == 4, rs::u32, rs::u64>>;
    using Words = rs::Array<Word, sizeof(T) / sizeof(Word)>;
    catch_up();
    Word* to = reinterpret_cast<Word*>(place);
    const Words words = __builtin_bit_cast(Words, value);
    for (const Word word : words.items) store_word(to++, word);
}

}  // namespace atomics
