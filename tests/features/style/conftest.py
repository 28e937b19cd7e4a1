"""Model-written answers that the shipped model was not trained on."""

import pytest


@pytest.fixture
def script():
    return (
        "The harbor awakens slowly, bathed in the soft glow of early light. Wooden boats sway gently "
        "against the pier, their faded colors reflected in the calm water. Fishermen unload baskets of "
        "gleaming fish, exchanging jokes as eager buyers gather around them. The cries of gulls blend with "
        "the distant hum of engines, creating a familiar melody. Despite its modest size, the harbor offers"
        " a vivid glimpse into the traditions and daily struggles of a proud coastal community."
    )


@pytest.fixture
def talk():
    return (
        "So I went down to the harbor last week because my uncle has a boat there, and I think it was maybe"
        " six in the morning. It was really cold and I didn't have a jacket. And then we just waited, "
        "because the engine wouldn't start, and he didn't know what was wrong with it. So in the end we "
        "didn't go anywhere, we just bought some fish from another guy and then we went home and I slept."
    )
