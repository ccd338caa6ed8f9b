import { render } from 'preact'
import { App } from './app.js'
import './styles/base.css'
import './styles/parts.css'
import './styles/notice.css'
import './styles/chart.css'
import './styles/lobby.css'
import './styles/battle.css'
import './styles/war.css'
import './styles/ending.css'

render(<App />, document.getElementById('app') ?? document.body)
