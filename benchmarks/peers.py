"""One peer on one file: python -m benchmarks.peers drain3|suffix-tree FILE."""

import sys


def drain3(lines):
    from drain3 import TemplateMiner
    from drain3.template_miner_config import TemplateMinerConfig

    miner = TemplateMiner(config=TemplateMinerConfig())
    for line in lines:
        miner.add_log_message(line)


def suffix_tree(lines):
    """Both directions, without any counts."""
    from suffix_tree import Tree

    forwards, backwards = Tree(), Tree()
    for number, line in enumerate(lines):
        forwards.add(number, line.split())
        backwards.add(number, line.split()[::-1])


if __name__ == "__main__":
    with open(sys.argv[2], encoding="utf-8") as file:
        {"drain3": drain3, "suffix-tree": suffix_tree}[sys.argv[1]](file)
