from ozoneops.service.results.scoring import *
