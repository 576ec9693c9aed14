"""Takes a port and values for AAPL, and prints the messages they cause."""

import itertools
import sys

import redis

node = redis.Redis(
    "127.0.0.1", int(sys.argv[1]), client_name="test", decode_responses=True
)
assert node.ping()
assert node.get("AAPL@0.05") == "100.00"
assert node.get("MSFT") is None
updates = node.pubsub()
updates.subscribe("AAPL@0.050")
messages = updates.listen()
assert next(messages)["type"] == "subscribe"
quote = node.pipeline().publish("bid", 1).mset({"ask": 2}).mget("bid", "ask")
assert quote.execute() == [0, True, ["1", "2"]]
assert node.delete("bid", "ask") == 2
batch = node.pipeline(transaction=False)
for value in sys.argv[2:]:
    batch.publish("AAPL", value)
batch.execute()
for message in itertools.islice(messages, 3):
    print(message["channel"], message["data"])
