from plexa_ros.ros.pacing import ReplyPacer


def test_ten_busy_clients_are_never_slowed():
    pacer = ReplyPacer()
    requests = [
        (start + n, n / 1000) for n in range(500) for start in (1, 1, 1, 2, *range(5, 60, 10))
    ]

    assert not any(pacer.delay(*request) for request in requests)


def test_a_crowd_is_spaced_out_within_a_bound_and_then_forgotten():
    pacer = ReplyPacer()

    delays = [pacer.delay(1, 0) for _ in range(1000)]

    assert delays[:12] == [0] * 10 + [0.15, 0.15 + 0.02]
    assert 2.9 < max(delays) <= 3
    assert pacer.delay(1, 4) == 0


def test_a_busy_client_is_slowed_only_while_a_crowd_is_there():
    pacer = ReplyPacer()
    pacer.delay(100, 0)
    assert max(pacer.delay(1, 0) for _ in range(11)) > 0

    delays = [pacer.delay(100 + n, n / 100) for n in range(1, 1000)]

    assert max(delays) < 0.5
    assert not any(delays[50:])


def test_a_client_whose_numbers_have_gaps_is_not_slowed_for_ever():
    pacer = ReplyPacer()

    delays = [pacer.delay(3 * n, n / 100) for n in range(2000)]

    assert not any(delays[250:])
    assert max(pacer.delay(1, 30) for _ in range(11)) > 0, "the next crowd is paced again"
