// Mojo: an accumulator in tensor memory
// group: Tensor memory
// at: 40, 17

alias Scores = SM100TensorAccumulatorTS[
    DType.bfloat16, DType.float32,
    MMA_M=128, MMA_N=64,
    BM=128, BN=64, BK=64,
    num_softmax_threads=128,
    transpose_b=False,
]
