import pytest

from connguard.containers.endpoints import read_endpoint
from connguard.model.address import CLOUD_SQL, Address
from connguard.model.values import Scalar


@pytest.mark.parametrize("connection_name", ["shop-prod:europe-west1:orders", "PROJECT:REGION:orders"])
def test_a_socket_names_its_instance_whatever_the_project_and_region(connection_name):
    endpoint = read_endpoint("DATABASE_URL", Scalar(f"postgres://app@/shop?host=/cloudsql/{connection_name}"))
    assert Address(CLOUD_SQL, "orders", connection_name.partition(":")[0]) in endpoint.addresses
