"""The sign-in pages' markup. Only the selectors and a few texts are known to be Wave's.

The traps are deliberate: a decoy password field, an empty error, a zero-size hCaptcha frame, a Google button that
comes first, and a tick box hidden under a drawn one.
"""

from jinja2 import DictLoader, Environment

_LAYOUT = """<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><link rel="icon" href="data:,">
<title>{% block title %}Log in | Wave{% endblock %}</title>
<style>
  body { font: 16px/1.4 system-ui, sans-serif; background: #eef2f6; color: #1c252c; margin: 0 }
  main { width: 22rem; margin: 3rem auto; padding: 2rem; background: white; border-radius: 8px }
  h1 { font-size: 1.4rem; margin-top: 0 }
  input, button { font: inherit; box-sizing: border-box; width: 100%; padding: .6rem; margin: .4rem 0 }
  button[type=submit] { background: #136acd; color: white; border: 0; border-radius: 4px }
  iframe { border: 0 }
  .demo { background: #fff6d6; padding: .6rem; border-radius: 4px; font-size: .9rem }
  .ulp-input-error-message, [role=alert] { color: #c22929 }
  .concealed { position: absolute; width: 1px; height: 1px; padding: 0; border: 0; opacity: 0 }
  .boxes { display: flex; gap: .4rem } .boxes input { text-align: center }
  .tick::before { content: "☐ " } :checked + .tick::before { content: "☑ " }
</style></head>
<body><main>{% block body %}{% endblock %}
<p class="demo">This is the waveapps-mcp sandbox, not Wave. {{ demo }}</p></main></body></html>"""

_EMAIL = """{% extends "layout" %}{% block body %}<h1>Sign in</h1>
<button type="button">Sign in with Google</button><button type="button">Continue with Apple</button>
<form method="post"><input type="hidden" name="state" value="{{ state }}">
  <label>Email address <input id="username" name="username" autocomplete="email" autofocus></label>
  <input type="password" class="concealed" aria-hidden="true" tabindex="-1">
  <span id="error-element-username" class="ulp-input-error-message">{{ error }}</span>
  <iframe title="Human check" src="/hcaptcha.com/captcha?frame=challenge&amp;state={{ state }}"
    {% if challenged %}width="350" height="70"{% else %}width="0" height="0" srcdoc=""{% endif %}></iframe>
  <button type="submit" name="action" value="default" data-action-button-primary="true">Continue</button>
</form>{% endblock %}"""

_PASSWORD = """{% extends "layout" %}{% block body %}<h1>Enter your password</h1>
<form method="post"><input type="hidden" name="state" value="{{ state }}">
  <input name="username" aria-label="Email address" value="{{ email }}" readonly>
  <label>Password <input id="password" name="password" type="password" autofocus></label>
  <button type="button" onclick="password.type = 'text'">Show password</button>
  <span id="error-element-password" class="ulp-input-error-message"
    {% if error %}data-error-code="wrong-email-credentials"{% endif %}>{{ error }}</span>
  <button type="submit" name="action" value="default" data-action-button-primary="true">Continue</button>
</form>{% endblock %}"""

_CODE = """{% extends "layout" %}{% block title %}Verify | Wave{% endblock %}{% block body %}
<h1>Enter your six-digit code</h1>
<form method="post"><div class="boxes">
  {% for number in range(6) %}
  <input name="digit" maxlength="1" inputmode="numeric" aria-label="verification-code-input-{{ number }}">
  {% endfor %}</div>
  <p role="alert">{{ error }}</p>
  <label><input type="checkbox" name="remember" class="concealed"><span
    class="tick">Don’t ask me for a code on this device for 30 days</span></label>
  <button type="submit" id="verify" disabled>Verify</button>
</form>
<script>
  const boxes = [...document.querySelectorAll("[name=digit]")];
  boxes.forEach((box, number) => box.addEventListener("input", () => {
    if (box.value) boxes[number + 1]?.focus();
    verify.disabled = !boxes.every((each) => each.value);
  }));
</script>{% endblock %}"""

_CHALLENGE = """<!DOCTYPE html><title>Human check</title>
{% if passed %}<script>top.location.replace(top.location.href)</script>
{% else %}<meta http-equiv="refresh" content="1">
<form method="post"><button style="font: 16px system-ui; padding: .6rem">I am a person</button></form>{% endif %}"""

_BLOCKED = """{% extends "layout" %}{% block title %}Wave Maintenance{% endblock %}
{% block body %}<h1>We’ll be back soon</h1>{% endblock %}"""

_DASHBOARD = """{% extends "layout" %}{% block title %}Wave • Dashboard{% endblock %}
{% block body %}<h1>{{ business }}</h1><p>You are signed in.</p>{% endblock %}"""

_TEMPLATES = Environment(
    autoescape=True,
    loader=DictLoader(
        {
            "layout": _LAYOUT,
            "email": _EMAIL,
            "password": _PASSWORD,
            "code": _CODE,
            "challenge": _CHALLENGE,
            "blocked": _BLOCKED,
            "dashboard": _DASHBOARD,
        }
    ),
)


def render(name: str, **values: object) -> str:
    return _TEMPLATES.get_template(name).render(values)
