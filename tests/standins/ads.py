"""The Atmosphere Data Store: its job protocol, and the files of its three datasets."""

import hashlib

import numpy as np
import pandas as pd
import xarray as xr

from tests.standins.networks import zipped
from tests.standins.server import Reply
from tests.standins.world import HOUR, ozone

MODELS = ["ensemble", "chimere", "dehm", "emep", "euradim", "gemaq"]
MODELS += ["lotos", "match", "minni", "mocage", "monarch", "silam"]


def error(status, title, **more):
    return Reply({"type": "about:blank", "title": title, "status": status, **more}, status)


class Ads:
    TOKEN = "7c1e9a40-ads-token"

    def __init__(self, world, url, files_url):
        self.world, self.jobs_url, self.files_url = world, f"{url}/ads/retrieve/v1/jobs", files_url
        self.jobs = {}  # id -> (dataset, request)
        self.files, self.deleted = {}, []
        self.status = "successful"  # of every job
        self.absent = set()  # models
        self.unlicensed = set()  # datasets
        self.cost_limit = 5000
        self.alter = lambda file: file  # applied before the checksum is taken

    def __call__(self, request):
        path = request.path.removeprefix("retrieve/v1/").split("/")
        if path[0] == "catalogue":
            return Reply({"messages": []})
        if path[0] == "files":
            return Reply(self.files[path[1]])
        if request.headers["PRIVATE-TOKEN"] != self.TOKEN:
            return error(401, "permission denied", detail="operation not allowed")
        if path[0] == "processes":
            return self.submit(path[1], request.body["inputs"]) if path[2:] else Reply({"id": path[1]})
        if path[1] not in self.jobs or path[1] in self.deleted:
            return error(404, "job not found")
        if request.method == "DELETE":
            self.deleted.append(path[1])
        return self.results(path[1]) if path[2:] else self.job(path[1], "self")

    def job(self, number, relation, status=200):
        links = [{"rel": relation, "href": f"{self.jobs_url}/{number}"}]
        return Reply({"jobID": number, "status": self.status, "links": links}, status)

    def submit(self, dataset, inputs):
        if dataset in self.unlicensed:
            return error(403, "required licences not accepted", detail=f"visit https://ads.example/{dataset}")
        if len(inputs.get("model", "x")) * len(inputs["leadtime_hour"]) > self.cost_limit:
            return error(403, "cost limits exceeded", detail="Your request is too large")
        late = inputs["leadtime_hour"][-1] == "96"
        if self.world.now < _run(inputs) + (8.5 if late else 6.75) * HOUR:
            return error(400, "invalid request", detail="Request has not produced a valid combination")
        number = f"job-{len(self.jobs)}"
        self.jobs[number] = dataset, inputs
        return self.job(number, "monitor", 201)

    def results(self, number):
        if self.status == "failed":
            return error(400, "The job has failed", traceback="No data found")
        dataset, inputs = self.jobs[number]
        make = self.mos if "sites" in dataset else self.world_grid if "global" in dataset else self.europe
        file = self.files[number] = self.alter(zipped(make(inputs)))
        href, checksum = f"{self.files_url}/ads/files/{number}", hashlib.md5(file).hexdigest()
        return Reply({"asset": {"value": {"href": href, "file:size": len(file), "file:checksum": checksum}}})

    def europe(self, inputs):
        run, leads = _run(inputs), np.array(inputs["leadtime_hour"], "float32")
        latitude, longitude = _cells(inputs["area"], 0.1, 0.05)
        files = {}
        for model in set(inputs["model"]) - self.absent:
            series = europe_ozone(model, run + pd.to_timedelta(leads, "h"))
            field = series[:, None, None, None] + cell_mark(latitude[:, None], longitude)
            time = {"long_name": f"FORECAST time from {run:%Y%m%d}", "units": "hours"}
            axes = {"time": ("time", leads, time), "level": [0.0], "latitude": latitude}
            axes["longitude"] = longitude % 360
            dataset = xr.Dataset({"o3_conc": (list(axes), field.astype("float32"), {"units": "µg/m3"})}, axes)
            name = "ENS" if model == "ensemble" else model.upper()
            files[f"{name}_FORECAST.nc"] = bytes(dataset.to_netcdf(engine="scipy"))
        return files

    def world_grid(self, inputs):
        run, leads = _run(inputs), np.array(inputs["leadtime_hour"], float)
        latitude, longitude = _cells(inputs["area"], 0.4, 0)
        axes = {"forecast_period": leads, "forecast_reference_time": [np.int32(run.timestamp())]}
        axes |= {"model_level": [137.0], "latitude": latitude, "longitude": longitude}
        field = (
            np.zeros([len(axis) for axis in axes.values()])
            + (30 + leads[:, None, None, None, None]) / 1.204e9
        )
        variables = {"go3": (list(axes), field, {"units": "kg kg**-1"})} if "model_level" in inputs else {}
        return {"data_mlev.nc": bytes(xr.Dataset(variables, axes).to_netcdf(engine="scipy"))}

    def mos(self, inputs):
        run, files = _run(inputs), {}
        countries = {"PL": "poland", "PT": "portugal"}
        places = [p for p in self.world.places if countries.get(p.eea[:2]) in inputs["country"]]
        for day, span in enumerate(inputs["leadtime_hour"]):
            leads = int(span.split("-")[0]) + np.arange(24)
            times = run + pd.to_timedelta(leads, "h")
            columns = {
                "datetime": times.strftime("%Y-%m-%d %H:%M:%S"),
                "lead_time_hour": leads,
                "species": "O3",
            }
            tables = [
                pd.DataFrame({"station_id": p.eea, **columns, "conc_mos_micrograms_per_m3": ozone(times) + 2})
                for p in places
                if "O3" in p.gases
            ]
            files[f"mos_D{day}_O3_hourly_{run:%Y-%m-%d}_PL.csv"] = pd.concat(tables).to_csv(
                sep=";", index=False
            )
        listed = [(p.eea, 1, p.longitude + 0.001, p.latitude, 100, "2015-01-01", "") for p in places]
        header = ["id", "position_number", "lon", "lat", "alt", "date_start", "date_end"]
        return files | {"station_list.csv": pd.DataFrame(listed, columns=header).to_csv(sep=";", index=False)}


def europe_ozone(model, times):
    return ozone(times) + 5 + MODELS.index(model)


def cell_mark(latitude, longitude):
    """Tells a cell from its neighbours."""
    return np.floor(10 * latitude) % 3 + np.floor(10 * longitude) % 3 * 3


def _run(inputs):
    if "date" in inputs:
        return pd.Timestamp(f"{inputs['date'][0][:10]} {inputs['time'][0]}", tz="UTC")
    return pd.Timestamp("-".join(inputs[part][0] for part in ("year", "month", "day")), tz="UTC")


def _cells(area, size, offset):
    north, west, south, east = area

    def centres(low, high):
        return np.arange(np.ceil((low - offset) / size), np.floor((high - offset) / size) + 1) * size + offset

    return centres(south, north)[::-1], centres(west, east)
