# winch.py
import asyncio

from plexa_ros import Body, tool


class Winch(Body):
    @tool(long=True, timeout_s=30)
    async def lift(self):
        """Raise the hook to the top."""
        self.set_state(motor="on")
        try:
            for metres in (1, 2, 3):
                await asyncio.sleep(0.2)
                self.report_progress(f"{metres} of 3 m")
        finally:  # also when it is cancelled
            self.set_state(motor="off")


if __name__ == "__main__":
    Winch().run()
