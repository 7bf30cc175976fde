import math


def decay(t):
    return 60000 * 2 ** (-t / 1024)


def cam(angle):
    turn = 2 * math.pi * angle / 1000.3
    return 1000 * math.sin(turn) + 400 * math.sin(2 * turn + 1)


def root(v):
    return math.sqrt(v - 1.001)
