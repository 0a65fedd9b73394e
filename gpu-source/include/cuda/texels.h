// Textures in software, for the CPU and AMD's GPUs. A handle is the address of a `TextureLayout`,
// and the arithmetic is that of NVIDIA's texture units.
#ifndef ANYGPU_TEXELS_H
#define ANYGPU_TEXELS_H

// The CPU inlines all else into a kernel, and a copy of a sampler at each call would slow its compiler.
#if defined(ANYGPU_HOST) && !ANYGPU_INSTRUMENTED
#define ANYGPU_SAMPLER __attribute__((noinline)) inline
#else
#define ANYGPU_SAMPLER __device__ inline
#endif

namespace gpu {
namespace detail {

enum class AddressMode : unsigned char { wrap, clamp, mirror, border };
enum class ChannelKind : unsigned char { unsigned_int, signed_int, floating };

// Its Rust twin is `TextureLayout`.
struct TextureLayout {
    unsigned char* texels;
    size_t row_bytes;
    // Layers and the faces of a cube lie along the last axis.
    int size[3];
    AddressMode address[3];
    ChannelKind kind;
    unsigned char channels, channel_bytes;
    bool filters, has_normalized_coordinates, has_normalized_reads;
};

// A handle as a parameter. The conversion makes a source's own overload the better match.
struct TextureHandle {
    const TextureLayout* layout;
    ANYGPU_INLINE TextureHandle(unsigned long long handle)
        : layout(reinterpret_cast<const TextureLayout*>(handle)) {}
};

// What a texture unit returns: four words, each of which is an integer or the bits of a `float`.
struct Texel {
    unsigned words[4];
};

ANYGPU_INLINE float float_of_word(unsigned word) {
    float value;
    copy_bytes(&value, &word, sizeof(value));
    return value;
}

ANYGPU_INLINE float float_of_half(unsigned bits) {
    const unsigned sign = (bits & 0x8000) << 16, exponent = bits >> 10 & 31, fraction = bits & 1023;
    if (exponent == 0) return float_of_word(sign | unsigned(bits_of(fraction * 0x1p-24f)));
    const unsigned wide_exponent = exponent == 31 ? 255 : exponent + (127 - 15);
    return float_of_word(sign | wide_exponent << 23 | fraction << 13);
}

ANYGPU_INLINE unsigned char* texel_row(const TextureLayout& layout, int y, int z) {
    return layout.texels + (size_t(z) * layout.size[1] + y) * layout.row_bytes;
}

// One channel as a word, before any normalising.
ANYGPU_INLINE unsigned channel_word(const TextureLayout& layout, const unsigned char* address) {
    const bool is_signed = layout.kind == ChannelKind::signed_int;
    if (layout.channel_bytes == 1) return is_signed ? int((signed char)*address) : *address;
    if (layout.channel_bytes == 2) {
        unsigned short bits;
        copy_bytes(&bits, __builtin_assume_aligned(address, sizeof(bits)), sizeof(bits));
        if (layout.kind == ChannelKind::floating) return unsigned(bits_of(float_of_half(bits)));
        return is_signed ? int(short(bits)) : bits;
    }
    unsigned word;
    copy_bytes(&word, __builtin_assume_aligned(address, sizeof(word)), sizeof(word));
    return word;
}

// An integer channel as a fraction of its largest value.
ANYGPU_INLINE float normalized_channel(const TextureLayout& layout, unsigned word) {
    const int bits = 8 * layout.channel_bytes - (layout.kind == ChannelKind::signed_int);
    const float fraction = float(int(word)) / float((1 << bits) - 1);
    return fraction < -1 ? -1 : fraction;
}

// The texel at these indices. It is all zeros if one of them is negative.
ANYGPU_INLINE Texel load_texel(const TextureLayout& layout, int x, int y, int z) {
    Texel texel = {};
    if ((x | y | z) < 0) return texel;
    const unsigned char* first =
        texel_row(layout, y, z) + size_t(x) * layout.channels * layout.channel_bytes;
#pragma unroll
    for (int channel = 0; channel < 4; ++channel) {
        if (channel >= layout.channels) continue;
        const unsigned word = channel_word(layout, first + channel * layout.channel_bytes);
        texel.words[channel] =
            layout.has_normalized_reads ? unsigned(bits_of(normalized_channel(layout, word))) : word;
    }
    return texel;
}

ANYGPU_INLINE int clamp_index(int index, int size) {
    return index < 0 ? 0 : index < size ? index : size - 1;
}

// Positions and weights count in this many parts of a texel.
enum : int { texel_fraction_bits = 8, whole_texel = 1 << texel_fraction_bits };

// A coordinate in texels, brought to within a period or a texel of the texture.
ANYGPU_INLINE double texel_position(const TextureLayout& layout, int axis, float coordinate) {
    const int size = layout.size[axis];
    const AddressMode mode = layout.address[axis];
    double position = coordinate == coordinate ? coordinate : 0;
    if (mode == AddressMode::wrap || mode == AddressMode::mirror) {
        const double period = mode == AddressMode::wrap ? 1 : 2;
        position -= period * floor(position / period);
        return position == position ? position * size : 0;
    }
    if (layout.has_normalized_coordinates) position *= size;
    return position < -1 ? -1 : position > size + 1 ? size + 1 : position;
}

// The texel that an index near a `texel_position` stands for, or -1 for the border.
ANYGPU_INLINE int addressed_index(const TextureLayout& layout, int axis, int index) {
    const int size = layout.size[axis];
    switch (layout.address[axis]) {
        case AddressMode::wrap:
            return index < 0 ? size - 1 : index < size ? index : index - size;
        case AddressMode::mirror:
            return clamp_index(index < size ? index : 2 * size - 1 - index, size);
        case AddressMode::border:
            return index >= 0 && index < size ? index : -1;
        default:
            return clamp_index(index, size);
    }
}

// The two texels around a coordinate, and the weight of the second.
struct Neighbours {
    int index[2];
    int weight;
};

ANYGPU_INLINE Neighbours neighbours(const TextureLayout& layout, int axis, float coordinate) {
    const double position = texel_position(layout, axis, coordinate) - 0.5;
    const int parts = int(floor(position * int(whole_texel) + 0.5));
    const int first = parts >> texel_fraction_bits;
    return {{addressed_index(layout, axis, first), addressed_index(layout, axis, first + 1)},
            parts & (whole_texel - 1)};
}

// Blends the texels around a point.
template <int axes>
ANYGPU_INLINE Texel filtered_texel(const TextureLayout& layout, const Neighbours (&around)[3]) {
    float sums[4] = {};
#pragma unroll
    for (int corner = 0; corner < 1 << axes; ++corner) {
        float weight = 1;
#pragma unroll
        for (int axis = 0; axis < axes; ++axis) {
            const int second = around[axis].weight;
            weight *= float(corner >> axis & 1 ? second : whole_texel - second) / int(whole_texel);
        }
        if (weight == 0) continue;
        const Texel texel = load_texel(layout, around[0].index[corner & 1],
                                       around[1].index[corner >> 1 & 1], around[2].index[corner >> 2]);
#pragma unroll
        for (int channel = 0; channel < 4; ++channel) {
            sums[channel] += weight * float_of_word(texel.words[channel]);
        }
    }
    Texel blend;
    copy_bytes(&blend, sums, sizeof(blend));
    return blend;
}

// Samples along the first `axes` axes. With fewer than three, `layer` picks the plane.
template <int axes>
ANYGPU_SAMPLER Texel sample_texture(const TextureLayout& layout, float x, float y, float z, int layer) {
    const float coordinates[3] = {x, y, z};
    Neighbours around[3] = {{}, {}, {{clamp_index(layer, layout.size[2])}}};
    if (layout.filters) {
#pragma unroll
        for (int axis = 0; axis < axes; ++axis) around[axis] = neighbours(layout, axis, coordinates[axis]);
        return filtered_texel<axes>(layout, around);
    }
#pragma unroll
    for (int axis = 0; axis < axes; ++axis) {
        const int index = int(floor(texel_position(layout, axis, coordinates[axis])));
        around[axis].index[0] = addressed_index(layout, axis, index);
    }
    return load_texel(layout, around[0].index[0], around[1].index[0], around[2].index[0]);
}

// Samples the face of a cube that a direction points at. The faces are +x, -x, +y, -y, +z and -z.
ANYGPU_SAMPLER Texel sample_cube(const TextureLayout& layout, float x, float y, float z, int layer) {
    constexpr int faces = 6;
    const float along_x = fabsf(x), along_y = fabsf(y), along_z = fabsf(z);
    int face = z < 0 ? 5 : 4;
    float longest = along_z, right = z < 0 ? -x : x, down = -y;
    if (along_x > along_y && along_x > along_z) {
        face = x < 0 ? 1 : 0, longest = along_x, right = x < 0 ? z : -z;
    } else if (along_y > along_z) {
        face = y < 0 ? 3 : 2, longest = along_y, right = x, down = y < 0 ? -z : z;
    }
    const int cube = clamp_index(layer, (layout.size[2] + faces - 1) / faces);
    return sample_texture<2>(layout, (right / longest + 1) / 2, (down / longest + 1) / 2, 0,
                             faces * cube + face);
}

// One channel of the four texels that filtering would blend, anticlockwise from the lower left.
ANYGPU_SAMPLER Texel gather_texels(const TextureLayout& layout, float x, float y, int channel) {
    const Neighbours across = neighbours(layout, 0, x), down = neighbours(layout, 1, y);
    const int columns[4] = {0, 1, 1, 0}, rows[4] = {1, 1, 0, 0};
    Texel gathered;
#pragma unroll
    for (int corner = 0; corner < 4; ++corner) {
        const int column = across.index[columns[corner]], row = down.index[rows[corner]];
        const Texel texel = load_texel(layout, column, row, 0);
        // An index that is known only at run time would keep the texel out of registers.
        const unsigned low = channel & 1 ? texel.words[1] : texel.words[0];
        const unsigned high = channel & 1 ? texel.words[3] : texel.words[2];
        gathered.words[corner] = channel & 2 ? high : low;
    }
    return gathered;
}

// The texel of linear memory at an index, or zeros outside it.
ANYGPU_INLINE Texel fetch_texel(const TextureLayout& layout, int index) {
    return load_texel(layout, index < layout.size[0] ? index : -1, 0, 0);
}

template <class T, class = void> struct ChannelOf { using Type = T; };
template <class T> struct ChannelOf<T, If<sizeof(T::x) != 0, void>> { using Type = decltype(T::x); };

// A scalar or a vector of the first words. Each is cut to its channel, and not converted.
template <class T> ANYGPU_INLINE T texel_as(const Texel& texel) {
    constexpr size_t bytes = sizeof(typename ChannelOf<T>::Type), count = sizeof(T) / bytes;
    static_assert(bytes <= 4 && (count == 1 || count == 2 || count == 4),
                  "a texel has 1, 2 or 4 channels, of at most 32 bits each");
    T value;
#pragma unroll
    for (size_t channel = 0; channel < count; ++channel) {
        copy_bytes(reinterpret_cast<char*>(&value) + channel * bytes, &texel.words[channel], bytes);
    }
    return value;
}

}  // namespace detail
}  // namespace gpu

#undef ANYGPU_SAMPLER

#endif
