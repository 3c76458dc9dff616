#include "portable.h"
// One digit of a thread or value number. Each unit of it moves `step` along `axis`; axis -1 holds copies.
struct Digit {
    int size, axis, step;
};

// Digits run from slowest to fastest.
template <int Count>
DEVICE void add_digits(const Digit (&digits)[Count], int number, int* coordinate) {
#pragma unroll
    for (int place = Count - 1; place >= 0; --place) {
        if (digits[place].axis >= 0) coordinate[digits[place].axis] += number % digits[place].size * digits[place].step;
        number /= digits[place].size;
    }
}
