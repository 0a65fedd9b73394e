// Textures in software, for the CPU and AMD's GPUs. A handle is the address of a `TextureLayout`,
// and the arithmetic is that of NVIDIA's texture units, to which a test compares it.
#ifndef ANYGPU_TEXELS_H
#define ANYGPU_TEXELS_H

// The CPU inlines all else into a kernel, and a sampler at each call would slow its compiler.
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
    // The bits after the point that a normalized coordinate keeps.
    unsigned char coordinate_bits;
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

// One channel as a word, before any normalizing.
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

// The texel at these indices, before any normalizing. It is all zeros if one of them is negative.
ANYGPU_INLINE Texel stored_texel(const TextureLayout& layout, int x, int y, int z) {
    Texel texel = {};
    if ((x | y | z) < 0) return texel;
    const unsigned char* first =
        texel_row(layout, y, z) + size_t(x) * layout.channels * layout.channel_bytes;
#pragma unroll
    for (int channel = 0; channel < 4; ++channel) {
        if (channel >= layout.channels) continue;
        texel.words[channel] = channel_word(layout, first + channel * layout.channel_bytes);
    }
    return texel;
}

// The largest integer of this many bytes, with the texture's sign.
ANYGPU_INLINE int largest_channel(const TextureLayout& layout, int bytes) {
    return (1 << (8 * bytes - (layout.kind == ChannelKind::signed_int))) - 1;
}

// The lowest signed integer counts as the one above it.
ANYGPU_INLINE float normalized(int number, int largest) {
    return number < -largest ? -1.0f : float(number) / float(largest);
}

// The texel at these indices, as a kernel gets it with no filter.
ANYGPU_INLINE Texel load_texel(const TextureLayout& layout, int x, int y, int z) {
    Texel texel = stored_texel(layout, x, y, z);
    if (!layout.has_normalized_reads) return texel;
    const int largest = largest_channel(layout, layout.channel_bytes);
#pragma unroll
    for (unsigned& word : texel.words) word = unsigned(bits_of(normalized(int(word), largest)));
    return texel;
}

ANYGPU_INLINE int clamp_index(int index, int size) {
    return index < 0 ? 0 : index < size ? index : size - 1;
}

// A layer counts as unsigned, so a negative one is the last.
ANYGPU_INLINE int clamp_layer(int layer, int layers) {
    return unsigned(layer) < unsigned(layers) ? layer : layers - 1;
}

// Positions and weights count in this many parts of a texel.
enum : int { texel_fraction_bits = 8, whole_texel = 1 << texel_fraction_bits };

// A coordinate in texels, brought to within a period or a texel of the texture.
ANYGPU_INLINE double texel_position(const TextureLayout& layout, int axis, float coordinate) {
    const int size = layout.size[axis];
    const AddressMode mode = layout.address[axis];
    double position = coordinate == coordinate ? coordinate : 0;
    if (layout.has_normalized_coordinates) {
        const double steps = 1 << layout.coordinate_bits;
        position = floor(position * steps) / steps;
        if (mode == AddressMode::wrap || mode == AddressMode::mirror) {
            const double period = mode == AddressMode::wrap ? 1 : 2;
            position -= period * floor(position / period);
            return position == position ? position * size : 0;
        }
        position *= size;
    }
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
    const int first = addressed_index(layout, axis, parts >> texel_fraction_bits);
    const int second = addressed_index(layout, axis, (parts >> texel_fraction_bits) + 1);
    const bool is_clamped = first == second && layout.address[axis] == AddressMode::clamp;
    return {{first, second}, is_clamped ? 0 : parts & (whole_texel - 1)};
}

// The share of `whole` that the first or the second neighbour gets. The two add up to it.
ANYGPU_INLINE int share_of(int whole, Neighbours around, bool is_second, bool rounds_up) {
    const int rounding = whole_texel / 2 - !rounds_up;
    const int second = (whole * around.weight + rounding) >> texel_fraction_bits;
    return is_second ? second : whole - second;
}

// The nearest value that a half has, with ties away from zero.
ANYGPU_INLINE float rounded_to_half(double value) {
    constexpr uint64_t last_place = uint64_t(1) << (52 - 10);
    if (fabs(value) < 0x1p-14) return float(round(value * 0x1p24) * 0x1p-24);
    const uint64_t bits = (bits_of(value) + last_place / 2) & ~(last_place - 1);
    if (value == value) copy_bytes(&value, &bits, sizeof(value));
    return float(value);
}

// A blend of one channel has the precision of its floats, or that of an integer of 16 bits.
ANYGPU_INLINE float rounded_blend(const TextureLayout& layout, double blend) {
    if (layout.kind == ChannelKind::floating) {
        return layout.channel_bytes == 2 ? rounded_to_half(blend) : float(blend);
    }
    const int largest = largest_channel(layout, 2);
    const double widened = blend * largest / largest_channel(layout, layout.channel_bytes);
    return normalized(int(floor(widened + 0.5)), largest);
}

// Blends the texels around a point. The corners' weights are whole parts too: the whole is shared
// out along z, then x, then y. A tie along y goes by the corner's side along x.
template <int axes>
ANYGPU_INLINE Texel filtered_texel(const TextureLayout& layout, const Neighbours (&around)[3]) {
    double sums[4] = {};
#pragma unroll
    for (int corner = 0; corner < 1 << axes; ++corner) {
        const bool x = corner & 1, y = corner & 2, z = corner & 4;
        const int of_plane = share_of(whole_texel, around[2], z, true);
        const int weight = share_of(share_of(of_plane, around[0], x, true), around[1], y, x);
        if (weight == 0) continue;
        const Texel texel =
            stored_texel(layout, around[0].index[x], around[1].index[y], around[2].index[z]);
#pragma unroll
        for (int channel = 0; channel < 4; ++channel) {
            const unsigned word = texel.words[channel];
            const bool is_float = layout.kind == ChannelKind::floating;
            sums[channel] += weight * (is_float ? double(float_of_word(word)) : double(int(word)));
        }
    }
    Texel blend = {};
#pragma unroll
    for (int channel = 0; channel < 4; ++channel) {
        if (channel >= layout.channels) continue;
        const float value = rounded_blend(layout, sums[channel] / int(whole_texel));
        blend.words[channel] = unsigned(bits_of(value));
    }
    return blend;
}

// Samples along the first `axes` axes. With fewer than three, `layer` picks the plane.
template <int axes>
ANYGPU_SAMPLER Texel sample_texture(const TextureLayout& layout, float x, float y, float z,
                                    int layer) {
    const float coordinates[3] = {x, y, z};
    Neighbours around[3] = {{}, {}, {{clamp_layer(layer, layout.size[2])}}};
    if (layout.filters) {
#pragma unroll
        for (int axis = 0; axis < axes; ++axis) {
            around[axis] = neighbours(layout, axis, coordinates[axis]);
        }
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
ANYGPU_SAMPLER Texel sample_cube(const TextureLayout& layout, float x, float y, float z,
                                 int layer) {
    constexpr int faces = 6;
    const float along_x = fabsf(x), along_y = fabsf(y), along_z = fabsf(z);
    int face = z < 0 ? 5 : 4;
    float longest = along_z, right = z < 0 ? -x : x, down = -y;
    if (along_x > along_y && along_x > along_z) {
        face = x < 0 ? 1 : 0;
        longest = along_x;
        right = x < 0 ? z : -z;
    } else if (along_y > along_z) {
        face = y < 0 ? 3 : 2;
        longest = along_y;
        right = x;
        down = y < 0 ? -z : z;
    }
    if (longest == 0) longest = 1;
    const int cube = clamp_layer(layer, (layout.size[2] + faces - 1) / faces);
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
        const Texel texel = stored_texel(layout, column, row, 0);
        // An index that is known only at run time would keep the texel out of registers.
        const unsigned low = channel & 1 ? texel.words[1] : texel.words[0];
        const unsigned high = channel & 1 ? texel.words[3] : texel.words[2];
        unsigned word = channel & 2 ? high : low;
        if (layout.has_normalized_reads) word = unsigned(bits_of(rounded_blend(layout, int(word))));
        gathered.words[corner] = word;
    }
    return gathered;
}

// The texel of linear memory at an index, or zeros outside it.
ANYGPU_INLINE Texel fetch_texel(const TextureLayout& layout, int index) {
    return load_texel(layout, index < layout.size[0] ? index : -1, 0, 0);
}

template <class T, class = void> struct ChannelOf { using Type = T; };
template <class T> struct ChannelOf<T, If<sizeof(T::x) != 0, void>> {
    using Type = decltype(T::x);
};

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
