embedded_files += \
	%D%/charts.js %D%/client.js %D%/curl.js %D%/dom.js %D%/icon.svg %D%/index.html %D%/live.js %D%/main.js \
	%D%/operations.js %D%/reference.js %D%/result.js %D%/stored.js %D%/style.css %D%/try.js
