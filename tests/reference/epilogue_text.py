"""An epilogue in the CuTe DSL, which both the DSL and tilescope are given."""

EPILOGUE = """
import cutlass
import cutlass.cute as cute
import cutlass.utils as utils
import cutlass.utils.blackwell_helpers as helpers
from cutlass.cute.nvgpu import tcgen05

pair, major = {pair}, utils.LayoutEnum.{major}
sums, output = cutlass.{sums}, cutlass.{output}
group = tcgen05.CtaGroup.TWO if pair else tcgen05.CtaGroup.ONE
along_k = tcgen05.OperandMajorMode.K
mma = helpers.make_trivial_tiled_mma(cutlass.Float16, along_k, along_k, sums, group, ({m}, {n}))
whole = mma.make_fragment_C(mma.partition_shape_C(({m}, {n})))
cta = ({m} // (2 if pair else 1), {n}, 64)
tile = utils.compute_epilogue_tile_shape(cta, pair, major, output{source})
across = cute.make_layout((tile[0].shape, tile[1].shape), stride=(tile[0].stride, tile[1].stride))
pieces = cute.flat_divide(whole[(None, None), 0, 0], tile)
atom = helpers.get_tmem_load_op(cta, major, output, sums, tile, pair)
load = tcgen05.make_tmem_copy(atom, pieces[None, None, 0, 0])
store = cute.make_tiled_copy_D(helpers.get_smem_store_op(major, output, sums, load), load)
"""
