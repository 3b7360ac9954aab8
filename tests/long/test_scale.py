"""Trees and processes of the largest size that the manual promises, for `./dev soak`."""
from crowds import DRAINS, CrowdCase


class Scale(CrowdCase):
    def assert_opens_whole(self, kind, at_once, rounds, **settings):
        for drain in DRAINS:
            with self.subTest(drain):
                self.trace = self.dir / drain
                self.crowd(drain, kind, at_once, rounds, 6, **settings)
                self.assert_whole(at_once * rounds, 6)

    def test_ten_thousand_processes_open_with_1024_descriptors(self):
        self.assert_opens_whole("processes", 500, 20)

    def test_five_thousand_live_threads_open_with_1024_descriptors(self):
        self.assert_opens_whole("threads", 5000, 1)

    def test_so_does_a_snapshot_of_them(self):
        self.assert_opens_whole("threads", 5000, 1, mode="flight")
