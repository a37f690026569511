"""Agreement between labellings, by looking at every pair and every row."""

from collections import Counter
from fractions import Fraction
from itertools import combinations, permutations
from math import log
from statistics import fmean


def together(labels):
    return {(i, j) for i, j in combinations(range(len(labels)), 2) if labels[i] == labels[j]}


def adjusted_rand(labels, others):
    first, second = together(labels), together(others)
    if first == second:
        return 1.0
    chance = Fraction(2 * len(first) * len(second), len(labels) * (len(labels) - 1))
    return float((len(first & second) - chance) / (Fraction(len(first) + len(second), 2) - chance))


def entropy(labels):
    return -sum(size / len(labels) * log(size / len(labels)) for size in Counter(labels).values())


def mutual_information(labels, others):
    return entropy(labels) + entropy(others) - entropy(list(zip(labels, others, strict=True)))


def expected_information(labels, others):
    return fmean(mutual_information(labels, shuffled) for shuffled in permutations(others))
