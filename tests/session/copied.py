"""A request as each browser's developer tools copy it. The fuzzer draws on these too."""

URL = "https://gql.waveapps.com/graphql/internal"
BUSINESS = "3f2b8c1e-7a40-4d5b-9e21-0c6d5a4b3e10"

# `<T>` stands for the session token and `<C>` for the CSRF token.
FORMS = {
    "curl": f"""curl '{URL}' \\
  -H 'authorization: Bearer <T>' \\
  -H 'x-csrftoken: <C>' \\
  -H 'referer: https://next.waveapps.com/{BUSINESS}/dashboard/' \\
  -b 'waveapps=<T>; identity-csrftoken=<C>; wave_auth_token=invalidated' \\
  --data-raw '{{"query":"query {{ user {{ id }} }}","variables":{{"memo":"pay to bearer immediately"}}}}'""",
    "curl without cookies": f"curl '{URL}' \\\n  -H 'authorization: Bearer <T>' \\\n  --data-raw '{{}}'",
    "curl with cookies alone": f"curl '{URL}' -H 'cookie: a=b; identity-csrftoken=<C>; waveapps=<T>'",
    "firefox curl": f"curl '{URL}' --compressed -X POST -H 'Authorization: Bearer <T>' -H 'X-CSRFToken: <C>'",
    "safari curl": f"curl '{URL}' \\\n-X 'POST' \\\n-H 'Authorization: Bearer <T>' \\\n-H 'Cookie: waveapps=<T>'",
    "cmd": f"""curl ^"{URL}^" ^
  -H ^"authorization: Bearer <T>^" ^
  -b ^"waveapps=<T>; identity-csrftoken=<C>^" ^
  --data-raw ^"^{{^\\^"query^\\^":^\\^"^{{user^{{id^}}^}}^\\^"^}}^\"""",
    "older cmd": f'curl.exe "{URL}" ^\n  -H "authorization: Bearer <T>" ^\n  -H "x-csrftoken: <C>"',
    "fetch": f"""fetch("{URL}", {{
  "headers": {{
    "accept": "*/*",
    "authorization": "Bearer <T>",
    "x-csrftoken": "<C>"
  }},
  "method": "POST"
}});""",
    "node fetch": f"""await fetch("{URL}", {{
  "headers": {{"authorization": "Bearer <T>", "cookie": "waveapps=<T>; identity-csrftoken=<C>"}}}});""",
    "powershell": f"""$session = New-Object Microsoft.PowerShell.Commands.WebRequestSession
$session.Cookies.Add((New-Object System.Net.Cookie("waveapps", "<T>", "/", ".waveapps.com")))
$session.Cookies.Add((New-Object System.Net.Cookie("identity-csrftoken", "<C>", "/", ".waveapps.com")))
Invoke-WebRequest -UseBasicParsing -Uri "{URL}" `
-Method "POST" `
-WebSession $session `
-Headers @{{
"authority"="gql.waveapps.com"
  "authorization"="Bearer <T>"
}}""",
    "headers": "POST /graphql/internal HTTP/2\nHost: gql.waveapps.com\nAuthorization: Bearer <T>\nX-CSRFToken: <C>",
    "headers panel": "accept\n*/*\nauthorization\nBearer <T>\ncontent-type\napplication/json\nx-csrftoken\n<C>",
    "one header": "Authorization: Bearer <T>",
    "header value": "Bearer <T>",
    "cookie header": "waveapps=<T>; identity-csrftoken=<C>",
    "cookie rows": "identity-csrftoken\t<C>\t.waveapps.com\t/\tSession\nwaveapps\t<T>\t.waveapps.com\t/\tSession",
    "token": "<T>",
    "quoted token": '"<T>"',
    "two answers": "<T>\n'<C>'",
    "three answers": f"<T>\n<C>\n{BUSINESS}",
}


def copied(form, token, csrf_token):
    return FORMS[form].replace("<T>", token).replace("<C>", csrf_token)
