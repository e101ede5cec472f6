"""Stand-ins for the providers, on loopback. Each follows its provider's conventions, traps included."""

from tests.standins.ads import Ads
from tests.standins.networks import Eea, Gios, OpenAq
from tests.standins.open_meteo import OpenMeteo
from tests.standins.server import Server
from tests.standins.world import World


class Providers:
    def __init__(self, now):
        self.world = World(now)
        self.api, self.files = Server(), Server()  # files come from another host
        self.gios, self.openaq = Gios(self.world), OpenAq(self.world)
        self.eea, self.ads = Eea(self.world, self.files.url), Ads(self.world, self.api.url, self.files.url)
        self.open_meteo = OpenMeteo(self.world)
        self.api.routes = self.files.routes = {
            "gios": self.gios,
            "eea": self.eea,
            "eea_stations": self.eea.station_list,
            "openaq": self.openaq,
            "open_meteo": self.open_meteo.forecast,
            "open_meteo_previous_runs": self.open_meteo.previous_runs,
            "open_meteo_air_quality": self.open_meteo.air_quality,
            "ads": self.ads,
        }
        self.urls = {name: f"{self.api.url}/{name}" for name in self.api.routes}

    def close(self):
        self.api.close()
        self.files.close()
