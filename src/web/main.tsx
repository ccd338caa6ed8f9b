import { render } from 'preact'
import { App } from './app.js'
import './styles/base.css'
import './styles/parts.css'
import './styles/notice.css'
import './styles/chart.css'
import './styles/lobby.css'
import './styles/battle.css'
import './styles/ranking.css'
import './styles/war.css'
import './styles/ending.css'
import './styles/play.css'

// The lobby restores its own, once it has something to scroll through.
history.scrollRestoration = 'manual'
render(<App />, document.getElementById('app') ?? document.body)
