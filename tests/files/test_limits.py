import pytest

import opinion_abm as oa
from opinion_abm import limits


@pytest.mark.parametrize(
    ("generator", "options", "message"),
    [
        (oa.SmallWorld, {"agents": 10**9}, "11,000,000,000 one-way ties and need about 550 GB"),
        (oa.Complete, {"agents": 10**6}, "999,999,000,000 one-way ties and need about 50 TB"),
        (oa.Lattice, {"side": 10**4, "periodic": True}, "400,000,000 one-way ties"),
        (oa.BarabasiAlbert, {"agents": 10**9 + 3}, "6,000,000,000 one-way ties"),
        (oa.ErdosRenyi, {"agents": 10**6, "degree": 1000}, "1,000,000,000 one-way ties"),
        (oa.ErdosRenyi, {"agents": 10**9, "degree": 0}, "1,000,000,000 agents .* 160 GB"),
    ],
)
def test_a_generator_refuses_a_network_past_the_limits(generator, options, message):
    with pytest.raises(oa.InputError, match=f"{generator.__name__}.* would have {message}"):
        generator(**options)


def test_the_limit_itself_is_allowed(monkeypatch):
    monkeypatch.setattr(limits.TIES, "most", 12)
    assert oa.Complete(4).graph().size() == 6
    with pytest.raises(oa.InputError, match=r"20 one-way ties .* the limit is 12"):
        oa.Complete(5)
