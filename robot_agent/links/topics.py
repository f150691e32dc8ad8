"""Where packets go on a broker. All travel at QoS 0, since host and agent acknowledge end to end."""

EVERY_ROBOT = "all"
REQUEST, REPLY, PRESENCE = "request", "reply", "presence"
KEEPALIVE_SECONDS = 5


def topic(robot: str, leaf: str) -> str:
    return f"ethobot/{robot}/{leaf}"


def request_topics(robot: str) -> list[str]:
    return [topic(robot, REQUEST), topic(EVERY_ROBOT, REQUEST)]
