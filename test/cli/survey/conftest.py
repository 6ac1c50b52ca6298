from test.bodies.conftest import host as host
from test.bodies.declared.conftest import declare as declare
from test.bodies.declared.conftest import serve as serve
