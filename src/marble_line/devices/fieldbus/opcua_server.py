"""OPC UA servers: how they are secured, and a handshake's words as two arrays."""

import logging
import os
import secrets
from abc import abstractmethod
from pathlib import Path
from typing import Any

from asyncua import Server, ua
from asyncua.common.callback import CallbackType
from asyncua.crypto import uacrypto
from asyncua.crypto.permission_rules import User, UserRole
from cryptography import x509

from marble_line.common.errors import UsageError
from marble_line.devices.fieldbus.maps import INCOMING_NODE, OUTGOING_NODE
from marble_line.devices.fieldbus.server import BackgroundServer, WordServer
from marble_line.devices.fieldbus.words import Handshake, Words
from marble_line.devices.server_settings import OPCUA_PASSWORD, OpcUaSettings

logging.getLogger("asyncua").setLevel(logging.CRITICAL)  # what is refused is counted instead

NAMESPACE = "urn:marble-line"
SHORTEST_PASSWORD = 8
_ENCRYPTED = [
    ua.SecurityPolicyType.Basic256Sha256_SignAndEncrypt,
    ua.SecurityPolicyType.Aes128Sha256RsaOaep_SignAndEncrypt,
    ua.SecurityPolicyType.Aes256Sha256RsaPss_SignAndEncrypt,
]


class OpcUaServer(BackgroundServer):
    """Lets in the clients that have the password and a trusted certificate, where those are set."""

    usual_port = 4840
    refused = 0
    _security: OpcUaSettings
    _server: Any

    @abstractmethod
    async def _add_nodes(self, objects: Any, namespace: int) -> None:
        """Add the server's own nodes under the folder `objects`."""

    def _secure(self, settings: OpcUaSettings) -> None:
        self._security, self._password = settings, os.environ.get(OPCUA_PASSWORD, "")
        self._trusted: list[bytes] = []
        if 0 < len(self._password) < SHORTEST_PASSWORD:
            raise UsageError(f"{OPCUA_PASSWORD} must have {SHORTEST_PASSWORD} characters or more")

    async def _start(self) -> None:
        await self._build()
        await self._server.start()

    async def _stop(self) -> None:
        await self._server.stop()

    async def _build(self) -> None:
        server, settings = Server(user_manager=self), self._security  # type: ignore[arg-type]
        await server.init()
        host, port = self.address
        server.set_endpoint(f"opc.tcp://{f'[{host}]' if ':' in host else host}:{port}")
        server.set_server_name("marble-line")
        server.set_identity_tokens(
            [ua.UserNameIdentityToken if self._password else ua.AnonymousIdentityToken]
        )
        if settings.certificate:
            await server.load_certificate(settings.certificate)
            await server.load_private_key(settings.private_key)
            await server.set_application_uri(_application_uri(server.iserver.certificate))
        server.set_security_policy(
            _ENCRYPTED if settings.certificate else [ua.SecurityPolicyType.NoSecurity]
        )
        files = Path(settings.trusted).iterdir() if settings.trusted else ()
        self._trusted = [uacrypto.der_from_x509(await uacrypto.load_certificate(f)) for f in files]
        self._server = server
        await self._add_nodes(server.nodes.objects, await server.register_namespace(NAMESPACE))

    def get_user(self, _: Any, username: Any, password: Any, certificate: Any) -> User | None:
        """asyncua asks this of every new session. Any user name will do, and none is an admin."""
        known = secrets.compare_digest((password or "").encode(), self._password.encode())
        if known and (certificate in self._trusted or not self._security.trusted):
            return User(UserRole.User)
        self.refused += 1
        return None


def node_names(name: str, namespace: int) -> tuple[Any, Any]:
    """The node ID that is this dotted name, and the browse name that is its last part."""
    return ua.NodeId(name, namespace), ua.QualifiedName(name.rpartition(".")[2], namespace)


def _application_uri(certificate: Any) -> str:
    """Clients refuse a server whose URI is not the one in its certificate."""
    names = (each.value for each in certificate.extensions)
    for name in (each for each in names if isinstance(each, x509.SubjectAlternativeName)):
        for uri in name.get_values_for_type(x509.UniformResourceIdentifier):
            return uri
    raise ValueError("its certificate needs a URI among its subject's alternative names")


class OpcUaWordServer(OpcUaServer, WordServer):
    """Each block is one array of UInt16, so that it is always written and read whole."""

    def __init__(self, settings: OpcUaSettings, handshake: Handshake) -> None:
        super().__init__(settings, handshake)
        self._secure(settings)
        if not (settings.is_local or settings.trusted or self._password):
            raise UsageError(
                f"an OPC UA server on {settings.address} can be reached from other machines; "
                f"give it `trusted` certificates, or set {OPCUA_PASSWORD} in the environment"
            )

    def write(self, words: Words) -> None:
        changed = words != self._outgoing
        super().write(words)
        if changed and self._running:
            self._submit(self._show())

    async def _start(self) -> None:
        await super()._start()
        await self._show()

    async def _show(self) -> None:
        value = ua.DataValue(ua.Variant(list(self._outgoing), ua.VariantType.UInt16))
        await self._server.write_attribute_value(self._nodes[1].nodeid, value)

    async def _add_nodes(self, objects: Any, namespace: int) -> None:
        self._nodes = []
        for name, words in ((INCOMING_NODE, self._incoming), (OUTGOING_NODE, self._outgoing)):
            value = ua.Variant(list(words), ua.VariantType.UInt16)
            node = await objects.add_variable_with_id(*node_names(name, namespace), value)
            await node.write_value_rank(ua.ValueRank.OneDimension)
            await node.write_array_dimensions([len(words)])
            self._nodes.append(node)
        await self._nodes[0].set_writable()
        self._server.set_attribute_value_setter(self._nodes[0].nodeid, self._take)
        self._server.subscribe_server_callback(CallbackType.PostWrite, self._count_refusals)

    def _take(self, node: Any, attribute: int, value: Any) -> None:
        words = value.Value.Value if value.Value else None
        if not isinstance(words, list) or len(words) != len(self._incoming):
            self.refused += 1
            raise ua.UaStatusCodeError(ua.StatusCodes.BadOutOfRange)
        node.attributes[attribute].value = value
        self._receive(tuple(words))

    def _count_refusals(self, event: Any, _: Any) -> None:
        self.refused += sum(status.is_bad() for status in event.response_params)
