from ozoneops.service.forecasting.windows import *
