"""The picture of a look, which no topic carries."""

from plexa_ros.client.space import SpaceClient
from plexa_ros.core.errors import NoAnswerError
from plexa_ros.ros import names
from plexa_ros.srv import GetPicture

_TRIES = 3
_REPLY_S = 1.5


class PictureFetcher:
    """Make it before the client's first request."""

    def __init__(self, space: SpaceClient) -> None:
        self._node = space.node
        self._client = space.node.client(GetPicture, names.GET_PICTURE)

    async def jpeg(self, call_id: str) -> bytes:
        """Empty if the Space has no picture of that call. Raises NoAnswerError."""
        request = GetPicture.Request(call_id=call_id)
        for _ in range(_TRIES):
            if reply := await self._node.call(self._client, request, _REPLY_S):
                return bytes(reply.jpeg)
        raise NoAnswerError(f"the call {call_id} has ended, but the Space did not send its picture")
