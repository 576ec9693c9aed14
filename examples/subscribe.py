"""python3 subscribe.py AAPL@0.05 [127.0.0.1:7400]; needs redis-py."""

import sys

import redis


def follow(subscription: str, server: str = "127.0.0.1:7400") -> None:
    item = subscription.rsplit("@", 1)[0]
    # A silent retry would leave the old value standing.
    never = redis.retry.Retry(redis.backoff.NoBackoff(), 0)
    url = f"redis://{server}"
    node = redis.Redis.from_url(url, decode_responses=True, retry=never)
    updates = node.pubsub()
    try:
        updates.subscribe(subscription)
        while True:
            message = updates.get_message(timeout=1)
            # A steady value is as silent as a dead node, so ask which it is.
            if message is None:
                updates.ping()
                message = updates.get_message(timeout=2)
            if message is None:
                raise redis.TimeoutError("the node is silent")
            if message["type"] == "message":
                print(item, message["data"], flush=True)
    except redis.RedisError as error:
        print(item, "NaN")
        sys.exit(str(error))


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    follow(*sys.argv[1:])
