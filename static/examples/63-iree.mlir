// IREE: a nested layout over two subgroups
// group: Other languages
// arch: gfx942
// at: 21, 19

#layout = #iree_vector_ext.nested_layout<
  subgroup_tile = [2, 1],
  batch_tile = [1, 2],
  outer_tile = [1, 1],
  thread_tile = [4, 16],
  element_tile = [4, 1],
  subgroup_strides = [1, 0],
  thread_strides = [16, 1]
>
