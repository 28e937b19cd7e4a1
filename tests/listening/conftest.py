from tests.run.conftest import clip, crash_on_poison

__all__ = ["clip", "crash_on_poison"]
