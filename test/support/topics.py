"""The line's topics on a test's own node."""


def outlet(observer, kind, prefix=""):
    from marble_line.ros.convert import ros_type, to_ros
    from marble_line.ros.topics import TOPICS

    publisher = observer.create_publisher(
        ros_type(kind), prefix + TOPICS[kind].name, TOPICS[kind].offered
    )
    publisher.send = lambda message: publisher.publish(to_ros(message))
    return publisher


def inlet(observer, kind, prefix=""):
    """A list that fills with the topic's messages, beginning with any that its publisher kept."""
    from marble_line.ros.convert import from_ros, ros_type
    from marble_line.ros.topics import TOPICS

    heard, topic = [], TOPICS[kind]
    observer.create_subscription(
        ros_type(kind),
        prefix + topic.name,
        lambda message: heard.append(from_ros(kind, message)),
        topic.offered,
    )
    return heard
