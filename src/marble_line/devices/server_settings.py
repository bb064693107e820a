"""Where one of our servers listens, and whom it lets in."""

from ipaddress import ip_address, ip_network

from pydantic import field_validator, model_validator

from marble_line.common.schema import Schema, setting

#: The environment variable that holds OPC UA's password, since settings are copied into bags.
OPCUA_PASSWORD = "MARBLE_LINE_OPCUA_PASSWORD"


class ListenSettings(Schema):
    """The address and the port of a server."""

    address: str = setting("127.0.0.1", "IP address to listen on; `0.0.0.0` is every interface")
    port: int = setting(0, "Port to listen on; 0 is the usual one", ge=0, le=65535)

    @property
    def is_local(self) -> bool:
        """Whether only programs on this computer can reach it."""
        return ip_address(self.address).is_loopback

    @field_validator("address")
    @classmethod
    def _is_an_ip_address(cls, address: str) -> str:
        return str(ip_address(address.strip()))


class OpcUaSettings(ListenSettings):
    """An OPC UA server. With a certificate, it takes only signed and encrypted connections."""

    certificate: str = setting("", "opcua: this server's certificate, as a DER or PEM file")
    private_key: str = setting("", "opcua: the file of its private key")
    trusted: str = setting("", "opcua: folder of the only client certificates that are let in")

    @model_validator(mode="after")
    def _has_both_halves(self) -> "OpcUaSettings":
        if bool(self.certificate) != bool(self.private_key):
            raise ValueError("certificate and private_key go together")
        if self.trusted and not self.certificate:
            raise ValueError("trusted needs this server's own certificate and private_key")
        return self


class ServerSettings(OpcUaSettings):
    """The Modbus TCP or OPC UA server of a handshake."""

    peers: tuple[str, ...] = setting(
        (), "modbus: the only IP addresses or networks that may connect; needed beyond loopback"
    )

    @field_validator("peers")
    @classmethod
    def _are_networks(cls, peers: tuple[str, ...]) -> tuple[str, ...]:
        for peer in peers:
            ip_network(peer)
        return peers
