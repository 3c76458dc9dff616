#include "tensor_map.cuh"
// Each block clears shared memory, loads one box into it with TMA, and gives all of it back.
// The first sent words say where; the tensor follows them. Block b's box lies b * row_step rows further down.
KERNEL(128) PROBE(const unsigned* sent, unsigned* received, const __grid_constant__ TensorMap map) {
    const unsigned image_words = sent[0], base_bytes = sent[1], box_bytes = sent[2];
    const unsigned row_step = sent[3], row = sent[4] + block_id() * row_step, column = sent[5];
    unsigned* image = aligned_shared();
    const unsigned mbarrier = shared_address(image + image_words);
    for (unsigned word = thread_id(); word < image_words; word += 128) image[word] = 0;
    start_mbarrier(mbarrier);
    publish_shared();
    if (thread_id() == 0) {
        asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(mbarrier), "r"(box_bytes)
                     : "memory");
        asm volatile(OPCODE " [%0], [%1, {%2, %3}], [%4];" ::"r"(shared_address(image) + base_bytes), "l"(&map),
                     "r"(column), "r"(row), "r"(mbarrier)
                     : "memory");
    }
    await_mbarrier(mbarrier);
    copy_words(received + block_id() * image_words, image, image_words, 128);
}
