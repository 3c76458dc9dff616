// TileLang: a Fragment of 64 threads
// group: Other languages
// at: 20, 11

def place(i, j):
    thread = i % 16 * 4 + j // 8
    return thread, i // 16 * 8 + j % 8


fragment = T.Fragment([32, 32], forward_fn=place)
