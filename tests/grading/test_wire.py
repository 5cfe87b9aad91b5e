"""Nothing that a worker sends can crash the judge, hang it or run code in it."""

import json
import os
import pickle
import socket
import struct
from collections import deque, namedtuple
from contextlib import closing
from fractions import Fraction

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from recitation.grading.sandbox import wire
from recitation.grading.sandbox.launcher import Launcher
from recitation.grading.sandbox.meter import Lost, own_cpu_limit
from recitation.grading.sandbox.remote import Worker
from recitation.kit.factors import Factor


def round_trip(value):
    return wire.decode(wire.encode(value, id), lambda handle, name: name)


atoms = (
    st.none()
    | st.booleans()
    | st.integers(-(2**63), 2**63)
    | st.floats(allow_nan=False)
    | st.text(max_size=5)
)
keys = atoms | st.tuples(atoms, atoms) | st.frozensets(atoms, max_size=2)
values = st.recursive(
    atoms,
    lambda v: st.lists(v) | st.tuples(v, v) | st.dictionaries(keys, v) | st.sets(keys),
    max_leaves=12,
)


@given(values)
def test_plain_data_arrives_as_it_was(value):
    assert round_trip(value) == value


@given(
    arrays.arrays(
        st.sampled_from(list(wire.NUMERIC.values())), arrays.array_shapes(min_dims=0, min_side=0)
    )
)
def test_arrays_arrive_as_they_were(array):
    np.testing.assert_array_equal(round_trip(array.T), array.T, strict=True)


def test_other_honest_results_arrive_as_their_data():
    pair = namedtuple("Pair", "a b")(np.int64(1), Fraction(1, 2))
    assert round_trip([pair, deque("ab"), range(2), {1: 2}.keys(), iter([3])]) == [
        (1, 0.5),
        ["a", "b"],
        [0, 1],
        {1},
        [3],
    ]
    assert round_trip(Factor(("a",), np.ones(1))).variables == ("a",)
    assert round_trip(nx.DiGraph([(1, 2, {"cost": 3})])).edges[1, 2] == {"cost": 3}
    assert round_trip(object()) != round_trip(object())


@pytest.mark.parametrize(
    "payload",
    [
        pickle.dumps(os.getcwd),
        b"[" * 100_000,
        b'{"tuple": [' * 5000 + b"]}" * 5000,
        b'{"record": ["os", "system", "true"]}',
        b'{"record": ["recitation.kit.recorded", "Path", "."]}',
        b'{"record": ["recitation.kit.errors", "Wrong", "text"]}',
        b'{"record": ["this", "s"]}',
        b'{"array": ["object", [1], "AAAAAAAAAAA="]}',
        b'{"array": ["float64", [1000000000000, 0], ""]}',
        b'{"set": [[1]]}',
    ],
    ids=lambda payload: repr(payload[:40]),
)
def test_dangerous_replies_are_refused(payload):
    with pytest.raises(wire.Malformed):
        wire.decode(payload, print)


WORDS = [
    *wire._BUILDERS,
    "function",
    "value",
    "error",
    "lost",
    "callback",
    "memory",
    "float64",
    "SystemExit",
    "exec",
    "UnicodeDecodeError",
    "recitation.kit.factors",
    "Factor",
    "",
]
junk = st.recursive(
    atoms | st.sampled_from(WORDS),
    lambda j: (
        st.lists(j, max_size=4)
        | st.dictionaries(
            st.sampled_from(WORDS[:13]), st.lists(j, max_size=4), min_size=1, max_size=1
        )
    ),
    max_leaves=10,
)
errors = st.lists(st.sampled_from(WORDS), min_size=4, max_size=4)
replies = st.tuples(
    st.sampled_from(["value", "error", "lost", "callback"]),
    junk | errors,
    st.just("") | junk,
    st.just([]) | junk,
)


def framed(payload):
    return struct.pack("!I", len(payload)) + payload


@settings(max_examples=1000)
@given(
    st.binary(max_size=30) | (replies | junk).map(lambda reply: framed(json.dumps(reply).encode())),
    st.integers(0, 2),
)
def test_any_reply_is_a_value_an_error_or_a_lost_worker(reply, request):
    ours, theirs = socket.socketpair()
    with ours, theirs:
        theirs.sendall(framed(b"ready") + reply)
        theirs.shutdown(socket.SHUT_WR)
        worker = Worker(os.getpid(), ours)
        requests = [
            lambda: worker.run("", forgiving=True, shown=True),
            lambda: worker.get(["f"]),
            lambda: worker.apply(len, [lambda: 1], {}, watch=True),
        ]
        try:
            requests[request]()
        except Lost:
            assert worker.lost
        except Exception:
            assert json.loads(reply[4:])[0] == "error"


def test_a_reply_that_is_slow_to_read_is_cut_off():
    # Nested pairs of -1 and -2 all hash alike, so this set takes quadratic time to build.
    alike = [{"tuple": [-1 - (n >> bit & 1) for bit in range(16)]} for n in range(2**16)]
    payload = json.dumps({"set": alike}).encode()
    with pytest.raises(Lost) as stopped, own_cpu_limit(1.5):
        wire.decode(payload, print)
    assert "_one_by_one" in [entry.name for entry in stopped.traceback]  # halfway, not afterwards


@pytest.fixture
def worker():
    with closing(Launcher(None)) as launcher, launcher.worker({}, []) as worker:
        yield worker


def function(worker, code):
    worker.run(code, forgiving=False, shown=False)
    return worker.get(["f"])["f"]


def test_half_a_reply_does_not_hang_the_judge(worker):
    code = "import time, recitation.grading.sandbox.worker as w\n"
    code += "def f(): w._server.channel.connection.send(b'\\0\\0\\1'); time.sleep(99)"
    with pytest.raises(Lost, match="time"), worker.limit(0.2):
        function(worker, code)()


def test_a_stand_in_acts_like_the_function(worker):
    calls, array, items = [], np.zeros(2), [3, 1]
    f = function(
        worker, "def f(g, array, items):\n    array += g(1); items.sort(); return lambda: {}[7]"
    )
    inner = f(lambda n: calls.append(n) or 5, array, items)
    assert (calls, array.tolist(), items) == ([1], [5, 5], [1, 3])
    with pytest.raises(KeyError, match="7"):
        inner()


def test_an_answer_cannot_swallow_the_objection_of_a_check(worker):
    def counted():
        raise AssertionError("too many calls")

    f = function(worker, "def f(g):\n    try: g()\n    except Exception: pass")
    with pytest.raises(AssertionError, match="too many"):
        f(counted)
