from ozoneops.service.readings.loading import *
