// Search fetches each page that it finds, to quote from it, and a browser forbids that for files.
if (location.protocol === "file:") DOCUMENTATION_OPTIONS.SHOW_SEARCH_SUMMARY = false;
