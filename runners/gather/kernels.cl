// Six ways to gather. As in MIGraphX, the shapes are constants and a kernel is compiled for them.
// The build defines Element, Position, ROWS, INNER, PICKS, STEP and ELEMENTS, and appends an entry
// point for each way and block size that it needs.

#define ARGUMENTS(qualifier)                                                       \
    __global qualifier Element* restrict data, __global const long* restrict all, \
        const ulong first_index, __global Element* restrict output

// A negative index counts from the end.
static inline Position source(Position at, __global const long* restrict indices)
{
    const Position row = at / INNER;
    const long index   = indices[row % PICKS];
    const Position picked = index < 0 ? index + ROWS : index;
    return ((row / PICKS * ROWS + picked) * INNER + at % INNER) * STEP;
}

#define EACH_RUN(length)                                      \
    for(Position at = get_global_id(0) * length; at < ELEMENTS; \
        at += get_global_size(0) * length)

// The test folds away when the length divides the output.
#define EACH_OF(length) \
    _Pragma("unroll") for(int i = 0; i < length; i++) if(ELEMENTS % length == 0 || at + i < ELEMENTS)

#define RUNS_OF(length) EACH_RUN(length) EACH_OF(length) output[at + i] = data[source(at + i, all + first_index)];

#define basic(name) name(ARGUMENTS()) { RUNS_OF(1) }
#define const_data(name) name(ARGUMENTS(const)) { RUNS_OF(1) }
#define const_data_opt(name) name(ARGUMENTS(const)) { RUNS_OF(2) }
#define optimized(name) name(ARGUMENTS()) { RUNS_OF(4) }

// All four loads come before the first store.
#define vectorized(name)                                                  \
    name(ARGUMENTS())                                                     \
    {                                                                     \
        EACH_RUN(4)                                                       \
        {                                                                 \
            Element held[4];                                              \
            EACH_OF(4) held[i] = data[source(at + i, all + first_index)]; \
            EACH_OF(4) output[at + i] = held[i];                          \
        }                                                                 \
    }

// A thread stores one aligned vector. It loads one too, except on the innermost axis.
#define LENGTH(Vector) ((int)(sizeof(Vector) / sizeof(Element)))
#define WIDE(name, Vector)                                                                         \
    name(ARGUMENTS(const))                                                                         \
    {                                                                                              \
        EACH_RUN(LENGTH(Vector))                                                                   \
        {                                                                                          \
            union { Vector whole; Element parts[LENGTH(Vector)]; } held;                           \
            if(INNER > 1)                                                                          \
                held.whole = *(__global const Vector*)(data + source(at, all + first_index));      \
            else                                                                                   \
                EACH_OF(LENGTH(Vector)) held.parts[i] = data[source(at + i, all + first_index)];   \
            *(__global Vector*)(output + at) = held.whole;                                         \
        }                                                                                          \
    }
#define wide4(name) WIDE(name, uint)
#define wide8(name) WIDE(name, uint2)
#define wide16(name) WIDE(name, uint4)
