"""A bot whose order on each turn is the result of one construct that Java would work out otherwise."""

import math
from collections import namedtuple

import numpy as np

from counterplay.tanks.bots import AdvancedRobot, kept

Point = namedtuple("Point", "x y")
HOME = Point(3.0, -4.0)
STEPS = (3, 1, 4, 1, 5)
PAIRS = ((1.0, 2.0), (3.0, 5.0))
NOTE = np.dtype([("small", "u1"), ("signed", "i1"), ("long", "u4"), ("row", "f4", 3)], align=True)


def arithmetic(case, x, n):
    single = np.float32(x)
    if case == 0:
        return x % 7.5 + x % -7.5 * 3 + x // 2.5 * 100
    if case == 1:
        return n % 7 + n % -7 * 10 + n // 4 * 100 + n // (n - n) + (n >> 1) + (n << 40) + (~n & 0xF0)
    if case == 2:
        return single * single / np.float32(3) + single**3
    if case == 3:
        return single * 0.1 + single * n + abs(single) + math.sqrt(abs(single))
    if case == 4:
        return round(n / 2) + round(x, 2) + int(x) * 1000 + math.floor(x) * math.ceil(x) + n**3 + x**-2
    if case == 5:
        bits = np.uint64(n) * np.uint64(0x9E3779B97F4A7C15)
        return (bits >> np.uint64(20)) / 1e6 + (bits > np.uint64(99)) + bits / 2.0**60
    if case == 6:
        return min(x, n, 3) + max(n, 2) + (x > 0) + (n and x) + (n > 0 or -5 < x < 5) + (n in STEPS)
    return math.atan2(x, n) + math.radians(x) + math.copysign(n, x) + np.sign(x) + np.fmod(x, 3)


def flow(case, x, n):
    total = 0  # It changes its type on the way.
    if case == 0:
        for step in range(n, -20, -3):
            if step == 2:
                break
            total += step * 0.5
        else:
            total = -total
    elif case == 1:
        total = np.float32(x)
        total *= total
        while total > 1 and n < 9:
            n, total = n + 2, total / 3
    elif case == 2:
        a, b = PAIRS[n % 2] if x > 0 else (HOME.x, x)
        a, b = b, a - b
        total = a * 10 + b + HOME.y * STEPS[n % 5 - 5]
    else:
        last = -1
        for last, step in enumerate(STEPS):
            if step > n:
                continue
            total += last * step
        total += last + max([step * x for step in range(5) if step != n])
    return total


class Linguist(AdvancedRobot):
    grid = kept(np.arange(60.0).reshape(3, 20))
    recent = kept(np.zeros(6, np.float32))
    notes = kept(np.zeros(2, NOTE))
    count: int = 0

    def bump(self):
        self.count += 1
        return self.count

    def storage(self, case, x, n):
        row, note = self.grid[n % 3], self.notes[0]
        if case == 0:
            self.recent[1:] = self.recent[:-1]
            self.recent[0] = x
            return self.recent[-1] + self.recent[1:4].sum()
        if case == 1:
            row *= 0.9
            row[n] += x
            return np.argmax(row) + row.mean() + self.grid.max()
        if case == 2:
            note.small, note.signed, note.long = n * 30, n * 30, n
            note.row[n % 3] -= x
            self.notes[1] = note
            note.small += 1
            return self.notes[1].small + note.signed + note.long + self.notes[1].row[0]
        row[self.bump() % 20] += self.count
        self.count, row[0] = self.count + 2, self.count
        return self.count + self.bump() + self.count * row[0] + row[self.count % 20]

    async def run(self):
        while True:
            x, n, case = 40 * self.random() - 20, int(24 * self.random()) - 12, self.time
            self.set_drive(arithmetic(case % 8, x, n))
            self.set_gun(flow(case % 4, x, n))
            self.set_radar(self.storage(case % 4, x, n))
            await self.wait()
