// A stand-in for the little of MIGraphX's kernel library that gather_wide.hpp uses.
#pragma once

#ifdef __HIP__
#define __device__ __attribute__((device))
#else
#define __device__
#endif

namespace migraphx {

using index_int = unsigned int;

template <index_int... Ns>
struct lengths {
    constexpr index_int size() const { return sizeof...(Ns); }
    constexpr index_int operator[](index_int i) const
    {
        const index_int all[] = {Ns...};
        return all[i];
    }
};

template <bool Standard, index_int... Ns>
struct shape {
    lengths<Ns...> lens = {};
    constexpr index_int elements() const { return (Ns * ...); }
    constexpr bool standard() const { return Standard; }
};

template <class T, class Shape>
struct tensor {
    T* first;
    constexpr Shape get_shape() const { return {}; }
    constexpr T* data() const { return first; }
    constexpr T& operator[](index_int i) const { return first[i]; }
};

struct index {
    index_int global, threads;
    template <class F>
    __device__ void global_stride(index_int n, F f) const
    {
        for(index_int i = global; i < n; i += threads)
            f(i);
    }
};

#ifdef __HIP__
inline __device__ index make_index()
{
    return {__builtin_amdgcn_workgroup_id_x() * 256 + __builtin_amdgcn_workitem_id_x(), 4096};
}
#else
inline index make_index() { return {0, 1}; }
#endif

} // namespace migraphx
