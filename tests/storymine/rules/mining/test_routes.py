import pyarrow as pa

from storymine.rules.mining.routes import Routes


def test_a_channel_in_every_photo_is_shared_out_among_tasks():
    channels = pa.array([[0, 1 + photo % 50] for photo in range(1000)], pa.list_(pa.int32()))
    routes = Routes({0: 1000} | dict.fromkeys(range(1, 51), 20), ["dog"], task_photos=100)
    transactions = pa.record_batch({"album": range(1000), "channels": channels, "words": [["dog"]] * 1000})
    sent = routes.send_transactions(transactions, range(routes.shards.stop))
    assert {task: len(rows) for task, rows in sent} == dict.fromkeys(range(20), 100)


def test_a_word_past_the_first_65536_keeps_its_number():
    words = [f"w{number}" for number in range(70_000)]
    transactions = pa.record_batch({"album": [0], "channels": [[5]], "words": [["rare", words[-1]]]})
    assert Routes({5: 1}, words, 10).numbered(transactions)["words"].to_pylist() == [[69_999]]
