from collections import Counter

import pyarrow as pa

from storymine.rules.routes import Routes


def test_a_channel_in_every_photo_is_shared_out_among_tasks():
    channels = pa.array([[0, 1 + photo % 50] for photo in range(1000)], pa.list_(pa.int32()))
    routes = Routes({0: 1000} | dict.fromkeys(range(1, 51), 20), task_photos=100)
    sent = routes.send_transactions(pa.record_batch({"album": range(1000), "channels": channels}))
    assert Counter(sent["task"].to_pylist()) == dict.fromkeys(range(20), 100)
