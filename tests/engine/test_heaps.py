from types import SimpleNamespace

from ablstream.engine import memory


def test_a_second_engine_does_not_loosen_the_limits_of_a_tight_budget(monkeypatch):
    options = {}
    monkeypatch.setattr(memory, "_glibc", SimpleNamespace(mallopt=options.__setitem__))
    monkeypatch.setattr(memory, "_budgets", set())
    memory.limit_heaps(3072)
    roomy = dict(options)
    memory.limit_heaps(512)
    tight = dict(options)
    memory.limit_heaps(3072)
    assert options == tight != roomy
