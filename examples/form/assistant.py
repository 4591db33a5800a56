"""The Python half of `index.html`, whose only tool is written in JavaScript."""

from tabcall import App

app = App(instructions="You take bookings for a restaurant.", title="Bookings")
