from ozoneops.archive.panels import read_panel
from ozoneops.archive.readings import measured_spans
from ozoneops.archive.stations import active_sites
from ozoneops.service.readings.loading import AFTER_ALL, folder_archive


def folder_panel(folder):
    """Everything in a tidy folder, after quality control."""
    with folder_archive(folder) as archive:
        spans = measured_spans(archive).values()
        hours = range(min(span.start for span in spans), max(span.stop for span in spans))
        return read_panel(archive, active_sites(archive), hours, AFTER_ALL)
