"""From tags to the elements of the user's tensors."""

from __future__ import annotations

import numpy as np

from ...core.dtypes import find_dtype
from ...core.memory import Longs
from ...core.wording import coordinate
from ...tracing.cells import REGION_BITS, SCALAR, Mask
from ...tracing.launch import Launch, Tensor


class Tensors:
    """Tables by region, so that whole arrays of tags can be looked up. Region 0 stands for no tensor."""

    def __init__(self, launch: Launch) -> None:
        self.by_region = launch.tensors
        count = max(self.by_region, default=0) + 2
        self.sizes, self.ends = np.zeros(count, np.int64), np.zeros(count, np.int64)
        self.is_integer = np.zeros(count, bool)
        for region, tensor in self.by_region.items():
            if tensor.shape:
                self.sizes[region], self.ends[region] = tensor.size, tensor.address + tensor.bytes
                self.is_integer[region] = find_dtype(tensor.dtype).is_integer

    def regions(self, tags: Longs) -> Longs:
        """A tag shortly before a tensor counts as that tensor's."""
        regions = tags + 2**32 >> REGION_BITS
        return np.where((tags > 0) & (tags < SCALAR) & (regions < len(self.sizes)), regions, 0)

    def outside(self, tags: Longs) -> Mask:
        """Whether each tag is past the end or before the start of a tensor whose shape is known."""
        regions = self.regions(tags)
        return (self.sizes[regions] > 0) & ((tags >= self.ends[regions]) | (tags < regions << REGION_BITS))

    def of(self, tag: int) -> Tensor | None:
        return self.by_region.get(tag + 2**32 >> REGION_BITS)

    def commonest(self, tags: Longs) -> Tensor | None:
        """The tensor with a shape that most of the tags are in."""
        counts = np.bincount(self.regions(tags).ravel(), minlength=len(self.sizes)) * (self.sizes > 0)
        return self.by_region[int(counts.argmax())] if counts.any() else None


def within(tensor: Tensor, tags: Longs) -> Mask:
    return (tags >= tensor.address) & (tags < tensor.address + tensor.bytes)


def coordinates(tensor: Tensor, tags: Longs) -> Longs:
    """[..., axis], and -1 for a tag that is not in the tensor."""
    inside = within(tensor, tags)
    index = np.where(inside, (tags - tensor.address) // tensor.size, 0)
    return np.where(inside[..., None], np.stack(np.unravel_index(index, tensor.shape), axis=-1), -1)


def stride_bytes(tensor: Tensor, axis: int) -> int:
    return tensor.size * int(np.prod(tensor.shape[axis % len(tensor.shape) + 1 :]))


def along(tensor: Tensor, tags: Longs, axis: int) -> tuple[Longs, Longs]:
    """Each element's place along an axis, and the tag of the first element of that line."""
    stride = stride_bytes(tensor, axis)
    place = (tags - tensor.address) // stride % tensor.shape[axis]
    return place, tags - place * stride


def element_name(tensor: Tensor, tag: int) -> str:
    """Such as 'A(17, 40)'."""
    return tensor.name + coordinate(coordinates(tensor, np.array(tag)).tolist())
