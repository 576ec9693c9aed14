"""Publishes at each QoS, and prints what a filter gets: PORT 4|5 FILTER."""

import sys

from paho.mqtt import client as mqtt

port, version, topic = sys.argv[1:]
client = mqtt.Client(protocol=int(version))
client.on_connect = lambda *_: client.subscribe(topic, qos=1)
payloads = ["61.5", "61.6", "63", "unavailable"]


def publish_next(*_):
    if payloads:
        client.publish("home/boiler", payloads[0], qos=len(payloads) % 3)
        del payloads[0]


def show(_, __, message):
    print(message.payload.decode(), message.retain, flush=True)


client.on_subscribe = client.on_publish = publish_next
client.on_message = show
client.connect("127.0.0.1", int(port))
client.loop_forever()
