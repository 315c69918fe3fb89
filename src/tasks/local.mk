include %D%/affordance/local.mk
include %D%/collision/local.mk
include %D%/grasp/local.mk
include %D%/pick/local.mk
include %D%/place/local.mk
include %D%/pose/local.mk
include %D%/segment/local.mk
