// A gather in which each thread moves one aligned vector of 4, 8 or 16 bytes. From autotune, under
// its MIT licence. To use it in MIGraphX:
//
// 1. Put this file in src/targets/gpu/kernels/include/migraphx/kernels/.
// 2. In the kernel's text in src/targets/gpu/jit/gather.cpp, include it, and where a vector size has
//    been chosen call gather_wide<AXIS, VECTOR_BYTES>(xs...) in place of gather<AXIS>(xs...).
// 3. Launch one thread for each vector of the output, up to the usual cap, in blocks of the chosen size.
//
// The data and the output must begin at a multiple of the vector's size. A whole allocation does; a
// slice of one may not. The other conditions are checked when the kernel is compiled.
#ifndef AUTOTUNE_GATHER_WIDE_HPP
#define AUTOTUNE_GATHER_WIDE_HPP

#include <migraphx/kernels/index.hpp>

namespace migraphx {

template <class Lengths>
constexpr index_int gather_row_elements(Lengths lengths, index_int axis)
{
    index_int product = 1;
    for(index_int i = axis + 1; i < lengths.size(); i++)
        product *= lengths[i];
    return product;
}

template <int Axis, int VectorBytes, class Input, class Indices, class Output>
__device__ void gather_wide(Input input, Indices indices, Output output)
{
    using input_shape   = decltype(input.get_shape());
    using indices_shape = decltype(indices.get_shape());
    using output_shape  = decltype(output.get_shape());
    typedef unsigned int vector __attribute__((vector_size(VectorBytes), may_alias));

    constexpr index_int element_bytes = sizeof(*input.data());
    constexpr index_int length        = VectorBytes / element_bytes;
    constexpr index_int rows          = input_shape{}.lens[Axis];
    constexpr index_int row_elements  = gather_row_elements(input_shape{}.lens, Axis);
    constexpr index_int picks         = indices_shape{}.elements();
    constexpr index_int elements      = output_shape{}.elements();
    static_assert(length > 1, "a vector must hold at least two elements");
    static_assert(input_shape{}.standard() and output_shape{}.standard(),
                  "the data and the output must be contiguous");
    static_assert((row_elements == 1 ? elements : row_elements) % length == 0,
                  "a row, or on the innermost axis the output, must be whole vectors");

    // A negative index counts from the end.
    auto source = [&](index_int at) {
        const index_int row    = at / row_elements;
        const auto given       = indices[row % picks];
        const index_int picked = given < 0 ? given + rows : given;
        return input.data() + (row / picks * rows + picked) * row_elements + at % row_elements;
    };
    make_index().global_stride(elements / length, [&](index_int i) {
        vector held;
        if constexpr(row_elements > 1)
        {
            held = *reinterpret_cast<const vector*>(source(i * length));
        }
        else
        {
            char* bytes = reinterpret_cast<char*>(&held);
#pragma unroll
            for(index_int j = 0; j < length; j++)
                __builtin_memcpy(bytes + j * element_bytes, source(i * length + j), element_bytes);
        }
        reinterpret_cast<vector*>(output.data())[i] = held;
    });
}

} // namespace migraphx

#endif
