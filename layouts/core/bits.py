"""Whole numbers as their bits."""


def is_power_of_two(number: int) -> bool:
    return number > 0 and number.bit_count() == 1


def log2(power: int) -> int:
    """Rounded down."""
    return power.bit_length() - 1


def powers_below(count: int) -> list[int]:
    """1, 2, 4 and so on: one for each bit of a number below `count`, which is a power of two."""
    return [1 << bit for bit in range(log2(count))]


def set_bits(number: int) -> list[int]:
    return [bit for bit in range(number.bit_length()) if number >> bit & 1]
